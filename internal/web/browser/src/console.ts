// What every page gains from JavaScript. None of it is needed to read or to save.

import { forgetDrafts, keepDraft, noteReply } from "./drafts";
import { removeSaveBanners, showFirstError } from "./notices";
import { outdateOnInput, pressOnArrival } from "./progress";
import { guardSending } from "./send";
import { guardUnsaved } from "./unsaved";
import { withholdUntilUpdated } from "./withhold";

const refreshMilliseconds = 1500;

async function copy(button: HTMLButtonElement, source: HTMLElement): Promise<void> {
  try {
    await navigator.clipboard.writeText(source.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    getSelection()?.selectAllChildren(source);
    button.textContent = "Selected: now copy it";
  }
  setTimeout(() => (button.textContent = "Copy"), 2500);
}

function offerCopy(button: HTMLButtonElement): void {
  const source = document.getElementById(button.dataset.copy ?? "");
  if (source) {
    button.hidden = false;
    button.addEventListener("click", () => void copy(button, source));
  }
}

/** Keeps part of a page current, until the login ends. */
async function keepFresh(part: HTMLElement): Promise<void> {
  let shown = "";
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, refreshMilliseconds));
    if (document.hidden) continue;
    const response = await fetch(part.dataset.refresh ?? "", { redirect: "manual" }).catch(() => undefined);
    if (response?.type === "opaqueredirect") return;
    const html = response?.ok ? await response.text().catch(() => shown) : shown;
    if (html === shown) continue;
    const [isFirst, before] = [shown === "", statusOf(part)];
    replaceKeepingFocus(part, (shown = html));
    if (statusOf(part) !== "running" && (!isFirst || statusOf(part) !== before)) await refreshComponentStatus();
    part.querySelectorAll("time").forEach(showInLocalTime);
  }
}

/** Someone on a keyboard stays at the same link or button, if it is still there. */
function replaceKeepingFocus(part: HTMLElement, html: string): void {
  const focused = part.contains(document.activeElement) ? document.activeElement?.outerHTML : undefined;
  part.innerHTML = html;
  if (!focused) return;
  const controls = [...part.querySelectorAll<HTMLElement>("a, button")];
  controls.find((control) => control.outerHTML === focused)?.focus({ preventScroll: true });
}

function statusOf(run: HTMLElement): string | null | undefined {
  return run.querySelector(".tag")?.textContent;
}

/** A run that has ended may have changed the installed versions in the page's heading. */
async function refreshComponentStatus(): Promise<void> {
  if (!document.querySelector(".component-status")) return;
  const html = await fetch(location.href, { redirect: "manual" }).then((response) => response.text()).catch(() => "");
  const fresh = new DOMParser().parseFromString(html, "text/html").querySelector(".component-status");
  if (fresh) document.querySelector(".component-status")?.replaceWith(fresh);
}

function showInLocalTime(time: HTMLTimeElement): void {
  time.title = new Date(time.dateTime).toLocaleString();
}

document.querySelectorAll<HTMLButtonElement>("[data-copy]").forEach(offerCopy);
document.querySelectorAll<HTMLElement>("[data-refresh]").forEach((part) => void keepFresh(part));
document.querySelectorAll<HTMLFormElement>("[data-shapes-command]").forEach(withholdUntilUpdated);
document.querySelectorAll("time").forEach(showInLocalTime);
if (location.hash === "#advanced") document.querySelector("#advanced")?.setAttribute("open", "");

const [arrival] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
const cameBack = arrival?.type === "back_forward";
// A form that is saved is answered with a redirect, or with a page that says so. A typed address has no referrer.
const looksSaved = Boolean(arrival?.redirectCount) || document.querySelector("[data-saved]") !== null;
noteReply(looksSaved && !cameBack && document.referrer !== "");
for (const form of document.querySelectorAll<HTMLFormElement>("form[method=post]")) {
  keepDraft(form, cameBack);
  guardSending(form);
}
document.querySelectorAll<HTMLFormElement>("form[data-ask-before-leaving]").forEach(guardUnsaved);
document.querySelectorAll<HTMLButtonElement>("[data-press-on-arrival]").forEach(pressOnArrival);
document.querySelectorAll<HTMLElement>("[data-outdated-by-input]").forEach(outdateOnInput);
// The browser may keep the whole page for Back.
addEventListener("pagehide", () => document.querySelector("[data-shown-once]")?.remove());
if (location.pathname === "/sign-in") forgetDrafts();
if (cameBack) removeSaveBanners();
document.addEventListener("input", removeSaveBanners);
// By then the browser has scrolled to the address's fragment.
addEventListener("pageshow", showFirstError, { once: true });
