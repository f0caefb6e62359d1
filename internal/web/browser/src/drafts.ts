// Puts posted forms back as they were left, after Back or Forward.
//
// A browser does so only for some visible fields. Beside the hidden revision of a page that it has fetched again,
// those would undo a colleague's save unnoticed. So a form is put back whole, with the revision that it was opened at.
// A form that has been saved is not put back, since that revision is no longer the one to compare it with.

import { type Control, controlsOf, hasFields, isTick } from "./controls";
import { makeNotice } from "./notices";
import { onSent } from "./send";

/** The values that a form would send, under each name. */
type Draft = Record<string, string[]>;

const keptControls = (form: HTMLFormElement): Control[] => controlsOf(form).filter(({ type }) => type !== "password");

function draftOf(form: HTMLFormElement): Draft {
  const draft: Draft = {};
  for (const control of keptControls(form)) {
    const values = (draft[control.name] ??= []);
    if (!isTick(control) || control.checked) values.push(control.value);
  }
  return draft;
}

function restore(form: HTMLFormElement, draft: Draft): void {
  const revision = draftOf(form).baseRevision?.[0];
  if (revision !== draft.baseRevision?.[0]) {
    form.prepend(makeNotice("warning", "This form is as you left it, and there is a newer revision. Reload to start from that."));
  }
  for (const control of keptControls(form)) {
    const values = draft[control.name];
    if (!values) continue;
    if (isTick(control)) control.checked = values.includes(control.value);
    else setValue(control, values.shift() ?? control.value);
  }
}

function setValue(control: Control, value: string): void {
  if (control.value === value) return;
  if (control instanceof HTMLSelectElement && ![...control.options].some((option) => option.value === value)) {
    control.add(new Option(value, value));
  }
  control.value = value;
  control.closest("details")?.setAttribute("open", "");
}

/**
 * Returns a name for this entry of the tab's history. From then on, Back and Reload fetch the page and post nothing.
 * The error page has no fields, so it is never named, and Reload there sends its form again.
 */
function historyEntry(form: HTMLFormElement): string {
  if (typeof history.state !== "string") {
    // A form has an address of its own if the one that was posted to would show other fields.
    const address = form.dataset.address && form.dataset.address + location.hash;
    history.replaceState(crypto.getRandomValues(new Uint32Array(2)).join("-"), "", address);
  }
  return history.state as string;
}

/** Storage may be turned off or full. The page then shows what is stored, which is safe. */
function withStorage(use: (storage: Storage) => void): void {
  try {
    use(sessionStorage);
  } catch (error) {
    console.warn("Forms are not kept for Back.", error);
  }
}

/** Storage holds the address that a form is on its way to, and a mark for each draft that has been sent or saved. */
const sendingKey = "sending";
const sentMark = "sent ";
const savedMark = "saved ";

function take(storage: Storage, key: string): string | null {
  const value = storage.getItem(key);
  storage.removeItem(key);
  return value;
}

export function keepDraft(form: HTMLFormElement, cameBack: boolean): void {
  const action = form.getAttribute("action") ?? "";
  onSent(form, () => withStorage((storage) => storage.setItem(sendingKey, action)));
  if (!hasFields(form)) return;
  form.setAttribute("autocomplete", "off");
  const key = `${historyEntry(form)} ${form.id} ${action}`;
  withStorage((storage) => {
    storage.removeItem(sentMark + key);
    const kept = !take(storage, savedMark + key) && cameBack && storage.getItem(key);
    if (kept) restore(form, JSON.parse(kept) as Draft);
  });
  onSent(form, () => withStorage((storage) => storage.setItem(sentMark + key, action)));
  const keep = (): void => withStorage((storage) => storage.setItem(key, JSON.stringify(draftOf(form))));
  addEventListener("pagehide", keep);
  // A tab in the background may be discarded with no further event.
  document.addEventListener("visibilitychange", keep);
  // The browser may have kept the whole page.
  addEventListener("pageshow", (event) => {
    if (!event.persisted) return;
    noteReply(false);
    withStorage((storage) => storage.getItem(savedMark + key) && location.reload());
  });
}

/** Records what came of the form that was sent last. A save also settles the refused tries that led up to it. */
export function noteReply(saved: boolean): void {
  withStorage((storage) => {
    const address = take(storage, sendingKey);
    if (!saved || !address) return;
    for (const [mark, action] of Object.entries<string>(storage)) {
      if (!mark.startsWith(sentMark) || !address.startsWith(action)) continue;
      storage.removeItem(mark);
      storage.setItem(savedMark + mark.slice(sentMark.length), action);
    }
  });
}

/** Drafts may hold secrets, so they do not outlast a login. */
export function forgetDrafts(): void {
  withStorage((storage) => storage.clear());
}
