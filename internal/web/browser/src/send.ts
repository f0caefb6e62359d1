// Sends a posted form once, and only when the console is there to take it.

import { hasFields, holdsWork } from "./controls";
import { bringIntoView, makeNotice } from "./notices";
import { answerInPlace, meterOf } from "./progress";

/** The console answers a request with this header at once, and does nothing else. */
const probeHeader = "Console-Probe";
const probeMilliseconds = 15_000;

function addressOf(form: HTMLFormElement, submitter: HTMLElement | null): URL {
  return new URL(submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? "", location.href);
}

/** Returns why a form cannot be sent just now, or "". */
async function probe(form: HTMLFormElement, submitter: HTMLElement | null): Promise<string> {
  const response = await fetch(addressOf(form, submitter), {
    method: "POST",
    headers: { [probeHeader]: "true" },
    body: new URLSearchParams(),
    redirect: "manual",
    signal: AbortSignal.timeout(probeMilliseconds),
  }).catch(() => undefined);
  if (!response) return "The console is not answering.";
  if (response.type === "opaqueredirect") return "A proxy may want you to sign in again: open the console in a new tab.";
  return response.status === 204 ? "" : `The console is not answering (HTTP ${response.status}).`;
}

function sayNotSent(form: HTMLFormElement, submitter: HTMLElement | null, cause: string): void {
  const notice = makeNotice("error", `Not sent. ${cause} What you typed is still here: keep this page open, and try again.`);
  notice.classList.add("unsent");
  (form.querySelector(".savebar") ?? submitter?.parentElement ?? form).prepend(notice);
  bringIntoView(notice);
}

/** When a post to the page's own address fails, Chromium's error page takes the page's place in the history. */
function keepHistoryEntry(address: URL): void {
  if (address.href === location.href) history.replaceState(history.state, "", address.hash ? "#" : "#sent");
}

/** Calls back when a form really leaves. On the window, this hears of a submit after the guard that may hold it back. */
export function onSent(form: HTMLFormElement, sent: () => void): void {
  addEventListener("submit", (event) => event.target === form && !event.defaultPrevented && sent());
}

export function guardSending(form: HTMLFormElement): void {
  let state: "idle" | "probing" | "cleared" | "sent" = "idle";
  const enter = (next: typeof state): void => {
    state = next;
    form.classList.toggle("sending", next !== "idle");
  };

  // A form that the browser fails to send is replaced by an error page, so the console is asked first.
  const sendIfAnswered = async (submitter: HTMLElement | null): Promise<void> => {
    enter("probing");
    form.querySelector(".unsent")?.remove();
    if (await answerInPlace(form, submitter, addressOf(form, submitter))) return enter("idle");
    const cause = await probe(form, submitter);
    if (cause) {
      sayNotSent(form, submitter, cause);
    } else {
      enter("cleared");
      if (hasFields(form)) keepHistoryEntry(addressOf(form, submitter));
      form.requestSubmit(submitter?.isConnected ? submitter : null);
    }
    if (state !== "sent") enter("idle");
  };

  form.addEventListener("submit", (event) => {
    if (state === "cleared" || (state === "idle" && !holdsWork(form) && !meterOf(form))) return enter("sent");
    event.preventDefault();
    if (state === "idle") void sendIfAnswered(event.submitter);
  });

  // The page is still in use after Stop, or after Back to a page that the browser kept.
  const allowAgain = (): void => {
    if (state === "sent") enter("idle");
  };
  form.addEventListener("input", allowAgain);
  addEventListener("pageshow", (event) => event.persisted && allowAgain());
  window.navigation?.addEventListener("navigateerror", allowAgain);
}
