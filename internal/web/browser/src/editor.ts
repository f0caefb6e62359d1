// The Settings form: checks as the user types, applies fixes, and jumps to findings.

import { isEdited } from "./controls";
import { type Mark, TextEditor } from "./text-editor";

const pauseMilliseconds = 300;

interface CheckedList {
  marks: Mark[];
  /** The list of findings, rendered and escaped by the server. */
  html: string;
}

/** The findings of Pre Run and Post Run, and those of the stored values. */
interface Checked extends CheckedList {
  values?: CheckedList;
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

/** Fills a list, and returns its marks, each with the button that fixes it. */
function fill(list: HTMLElement, checked: Checked | string): Mark[] {
  if (typeof checked === "string") {
    list.textContent = checked;
    return [];
  }
  const { marks = [], html = "" } = (list.id === "values-findings" ? checked.values : checked) ?? {};
  list.innerHTML = html;
  const items = list.querySelectorAll("li");
  return marks.map((mark, i) => ({ ...mark, fix: items[i]?.querySelector("button") }));
}

function checkWhileTyping(form: HTMLFormElement, editors: TextEditor[], lists: HTMLElement[]): void {
  let edits = 0;
  let timer: number | undefined;
  const check = async (): Promise<void> => {
    const editsBefore = edits;
    const checked = await requestCheck(form);
    if (edits !== editsBefore) return;
    const marks = lists.flatMap((list) => fill(list, checked));
    for (const editor of editors) editor.show(marks);
  };
  form.addEventListener("input", () => {
    edits++;
    lists.forEach(markOutdated);
    clearTimeout(timer);
    timer = setTimeout(check, pauseMilliseconds);
  });
  // After Back, the lists are about the stored texts.
  if (editors.some(({ textarea }) => isEdited(textarea))) lists.forEach(markOutdated);
  if (editors.some(({ textarea }) => textarea.value !== "" || textarea.defaultValue !== "")) void check();
}

/** A finding's link jumps to its place, and its button fixes it. */
function actOnFindings(list: HTMLElement, editors: TextEditor[]): void {
  list.addEventListener("click", (event) => {
    const control = (event.target as Element).closest<HTMLElement>("[data-field]");
    const { field, fixed, line, column } = control?.dataset ?? {};
    const editor = editors.find(({ textarea }) => textarea.name === field);
    if (!editor) return;
    event.preventDefault();
    if (fixed === undefined) editor.jumpTo(Number(line), Number(column));
    else editor.replace(fixed);
  });
}

function start(): void {
  const form = document.querySelector<HTMLFormElement>("#settings");
  if (!form) return;
  const lists = [...form.querySelectorAll<HTMLElement>("[data-findings]")];
  const textareas = [...form.querySelectorAll<HTMLTextAreaElement>("[data-editor]")];
  const editors = textareas.map((textarea) => new TextEditor(textarea, form.dataset.nonce ?? ""));
  checkWhileTyping(form, editors, lists);
  for (const list of lists) actOnFindings(list, editors);
}

// The layout's script has run by now, and has put back what was typed before Back.
start();
