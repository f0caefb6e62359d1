// The forms that have editors: checks as the user types, applies fixes, and jumps to findings.

import { controlsOf, fieldsOf, isEdited } from "./controls";
import { answered, fillParts, type Parts } from "./progress";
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
  /** What else on the page follows from the form. */
  parts?: Parts;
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
  const items = list.querySelectorAll(".findings > li");
  return marks.map((mark, i) => ({ ...mark, fix: items[i]?.querySelector("button") }));
}

function checkWhileTyping(form: HTMLFormElement, editors: TextEditor[], lists: HTMLElement[]): void {
  let edits = 0;
  let timer: number | undefined;
  const show = (checked: Checked | string): void => {
    const marks = lists.flatMap((list) => fill(list, checked));
    for (const editor of editors) editor.show(marks);
  };
  const check = async (): Promise<void> => {
    const editsBefore = edits;
    const checked = await requestCheck(form);
    if (edits !== editsBefore) return;
    show(checked);
    if (typeof checked !== "string") fillParts(checked.parts ?? {});
  };
  // This reply is about every cluster, so a check of only some must not replace it.
  form.addEventListener(answered, (event) => {
    edits++;
    clearTimeout(timer);
    show((event as CustomEvent<Checked>).detail);
  });
  form.addEventListener("input", () => {
    edits++;
    lists.forEach(markOutdated);
    for (const part of form.querySelectorAll("[data-follows-form]")) part.classList.add("outdated");
    clearTimeout(timer);
    timer = setTimeout(check, pauseMilliseconds);
  });
  // After Back, the lists are about the stored texts.
  if (editors.some(({ textarea }) => isEdited(textarea))) lists.forEach(markOutdated);
  // A page that comes with its marks may have checked more clusters than this would.
  if (form.dataset.checked && !controlsOf(form).some(isEdited)) show(JSON.parse(form.dataset.checked) as Checked);
  else if (editors.some(({ textarea }) => textarea.value !== "" || textarea.defaultValue !== "")) void check();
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
  const form = document.querySelector<HTMLFormElement>("form[data-check]");
  if (!form) return;
  const lists = [...form.querySelectorAll<HTMLElement>("[data-findings]")];
  const textareas = [...form.querySelectorAll<HTMLTextAreaElement>("[data-editor]")];
  const editors = textareas.map((textarea) => new TextEditor(textarea, form.dataset.nonce ?? ""));
  checkWhileTyping(form, editors, lists);
  for (const list of lists) actOnFindings(list, editors);
}

// The layout's script has run by now, and has put back what was typed before Back.
start();
