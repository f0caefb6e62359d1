// The Settings form: checks as the user types, and applies fixes.

import { isEdited } from "./controls";
import { type Mark, ShellEditor } from "./shell-editor";

const pauseMilliseconds = 300;

interface Checked {
  marks: Mark[];
  /** The list of findings, rendered and escaped by the server. */
  html: string;
}

function fieldsOf(form: HTMLFormElement): URLSearchParams {
  return new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
}

async function requestCheck(form: HTMLFormElement): Promise<Checked | string> {
  const response = await fetch(form.dataset.check ?? "", { method: "POST", body: fieldsOf(form) }).catch(() => undefined);
  if (response?.ok) return (await response.json()) as Checked;
  return response?.status === 401
    ? "Your login has ended, so this text is not being checked. Press Save to sign in again; nothing will be lost."
    : "This text could not be checked just now. Saving checks it too.";
}

/** Takes back what the list of findings says or offers about a text that has changed since. */
function markOutdated(list: HTMLElement): void {
  const clean = list.querySelector(".clean");
  if (clean) Object.assign(clean, { className: "muted", textContent: "Checking…" });
  // A fix holds the whole text as it was, and would undo what has been typed since.
  for (const button of list.querySelectorAll("button")) button.disabled = true;
}

function checkWhileTyping(form: HTMLFormElement, editors: ShellEditor[], list: HTMLElement): void {
  let edits = 0;
  let timer: number | undefined;
  const check = async (): Promise<void> => {
    const editsBefore = edits;
    const checked = await requestCheck(form);
    if (edits !== editsBefore) return;
    if (typeof checked === "string") list.textContent = checked;
    else list.innerHTML = checked.html;
    const items = list.querySelectorAll("li");
    const marks = typeof checked === "string" ? [] : checked.marks.map((mark, i) => ({ ...mark, fix: items[i]?.querySelector("button") }));
    for (const editor of editors) editor.show(marks);
  };
  form.addEventListener("input", () => {
    edits++;
    markOutdated(list);
    clearTimeout(timer);
    timer = setTimeout(check, pauseMilliseconds);
  });
  // After Back, the list is about the stored text.
  if (editors.some(({ textarea }) => isEdited(textarea))) markOutdated(list);
  if (editors.some(({ textarea }) => textarea.value !== "" || textarea.defaultValue !== "")) void check();
}

function applyFixes(list: HTMLElement, preRun: ShellEditor): void {
  list.addEventListener("click", (event) => {
    const fixed = (event.target as HTMLElement).closest("button")?.dataset.fixed;
    if (fixed === undefined) return;
    event.preventDefault();
    preRun.replace(fixed);
  });
}

function start(): void {
  const form = document.querySelector<HTMLFormElement>("#settings");
  const list = document.getElementById("findings");
  if (!form || !list) return;
  const editors = [...form.querySelectorAll<HTMLTextAreaElement>("[data-editor]")].map((textarea) => new ShellEditor(textarea, form.dataset.nonce ?? ""));
  checkWhileTyping(form, editors, list);
  if (editors[0]) applyFixes(list, editors[0]);
}

// The layout's script has run by now, and has put back what was typed before Back.
start();
