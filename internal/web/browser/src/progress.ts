// Shows how far the check of many clusters has come.
//
// A browser shows nothing of a reply until it is whole, so such a form is first sent by this script. A preview or a
// refusal is then put into the page. After any other reply the form is sent again in the usual way: the console finds
// the change made, or in conflict, checks nothing, and answers with the next page.

import { fieldsOf } from "./controls";
import { showFirstError } from "./notices";

/** HTML that the server has rendered and escaped, by the ID of the element that it fills. */
export type Parts = Record<string, string>;

interface Line {
  progress?: { checked: number; total: number };
  parts?: Parts;
}

/** A form gets this event when a reply has been put into the page. Its detail is the reply. */
export const answered = "answered";

export function fillParts(parts: Parts): void {
  for (const [id, html] of Object.entries(parts)) {
    const part = document.getElementById(id);
    if (!part) continue;
    part.innerHTML = html;
    part.classList.remove("outdated");
  }
}

async function* linesOf(body: ReadableStream<Uint8Array<ArrayBuffer>>): AsyncGenerator<Line> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line) as Line;
  }
}

function showProgress(meter: HTMLElement, progress: Line["progress"]): void {
  const bar = document.createElement("progress");
  bar.setAttribute("aria-label", "Clusters checked");
  if (!progress) return meter.replaceChildren(bar, "Checking…");
  Object.assign(bar, { max: progress.total, value: progress.checked });
  const [checked, total] = [progress.checked, progress.total].map((count) => count.toLocaleString("en"));
  meter.replaceChildren(bar, `Checked ${checked} of ${total} clusters`);
}

async function ask(address: URL, body: URLSearchParams, meter: HTMLElement): Promise<Line | undefined> {
  const headers = { Accept: "application/x-ndjson" };
  const response = await fetch(address, { method: "POST", headers, body, redirect: "manual" });
  if (!response.body || !response.headers.get("Content-Type")?.includes("json")) return undefined;
  for await (const line of linesOf(response.body)) {
    if (!line.progress) return line;
    showProgress(meter, line.progress);
  }
  return undefined;
}

export const meterOf = (form: HTMLFormElement): HTMLElement | null => form.querySelector("[data-progress]");

/** Sends a form that has a meter, and reports whether the reply is now in the page. */
export async function answerInPlace(form: HTMLFormElement, submitter: HTMLElement | null, to: URL): Promise<boolean> {
  const meter = meterOf(form);
  if (!meter) return false;
  // What was typed meanwhile would not be what was checked.
  const cards = [...form.querySelectorAll<HTMLElement>(".card")];
  for (const card of cards) card.inert = true;
  showProgress(meter, undefined);
  meter.hidden = false;
  const reply = await ask(to, fieldsOf(form, submitter), meter).catch(() => undefined);
  meter.hidden = true;
  for (const card of cards) card.inert = false;
  if (!reply?.parts) return false;
  fillParts(reply.parts);
  form.dispatchEvent(new CustomEvent(answered, { detail: reply }));
  if (!submitter?.hidden) document.getElementById("effect")?.scrollIntoView({ block: "nearest" });
  showFirstError();
  return true;
}

/** Dims a check once its form says something else, and turns off the buttons that would act on it. */
export function outdateOnInput(check: HTMLElement): void {
  check.closest("form")?.addEventListener("input", () => {
    check.classList.add("outdated");
    for (const button of check.querySelectorAll("button")) button.disabled = true;
  });
}

/** Asks for a preview that the server has left out, since it would have held the page up. */
export function pressOnArrival(preview: HTMLButtonElement): void {
  preview.click();
  preview.hidden = true;
}
