// An editor of shell or YAML that stands in for a textarea, and shows findings under their lines.

import { defaultKeymap, history, historyKeymap, insertNewlineKeepIndent } from "@codemirror/commands";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { shell } from "@codemirror/legacy-modes/mode/shell";
import { yaml } from "@codemirror/legacy-modes/mode/yaml";
import { type Range, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, highlightSpecialChars, keymap, lineNumbers, WidgetType } from "@codemirror/view";
import { tags } from "@lezer/highlight";

export interface Mark {
  field: string;
  /** From 1, or 0 if the finding has no place. */
  line: number;
  severity: "error" | "warning" | "info";
  message: string;
  /** The button that fixes it, in the list under the editor. */
  fix?: HTMLButtonElement | null;
}

/** The save bar covers this many pixels at the foot of the window. */
const saveBarHeight = 80;

class FindingWidget extends WidgetType {
  constructor(private readonly mark: Mark) {
    super();
  }

  toDOM(): HTMLElement {
    const { severity, message, fix } = this.mark;
    const note = element("div", `inline-finding ${severity}`, element("p", "", element("strong", "", severity), ` ${message}`));
    // The list under the editor serves screen readers and the keyboard, without breaking into the text.
    note.setAttribute("aria-hidden", "true");
    if (fix) {
      const shortcut = Object.assign(element("button", "", fix.textContent ?? ""), { type: "button", tabIndex: -1 });
      shortcut.addEventListener("click", () => fix.click());
      note.append(shortcut);
    }
    return note;
  }
}

function element(tag: string, className: string, ...content: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}

function decorate(text: Text, marks: Mark[]): DecorationSet {
  const widgets: Range<Decoration>[] = marks
    .filter((mark) => mark.line >= 1 && mark.line <= text.lines)
    .map((mark) => Decoration.widget({ widget: new FindingWidget(mark), block: true, side: 1 }).range(text.line(mark.line).to));
  return Decoration.set(widgets, true);
}

const setMarks = StateEffect.define<Mark[]>();

const findings = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(shown, transaction) {
    const marks = transaction.effects.find((effect) => effect.is(setMarks));
    return marks ? decorate(transaction.newDoc, marks.value) : shown.map(transaction.changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});

const colours = HighlightStyle.define([
  { tag: tags.comment, class: "code-comment" },
  { tag: [tags.keyword, tags.number, tags.standard(tags.variableName)], class: "code-keyword" },
  { tag: [tags.string, tags.quote], class: "code-string" },
  { tag: [tags.definition(tags.variableName), tags.atom], class: "code-key" },
]);

export class TextEditor {
  private readonly view: EditorView;

  /** The textarea stays in the form, and always holds the text. Tab is left to move the focus. */
  constructor(readonly textarea: HTMLTextAreaElement, nonce: string) {
    this.view = new EditorView({
      doc: textarea.value,
      extensions: [
        EditorView.cspNonce.of(nonce),
        EditorView.contentAttributes.of({ "aria-labelledby": `${textarea.id}-label`, tabindex: "0" }),
        EditorView.lineWrapping,
        EditorView.scrollMargins.of(() => ({ bottom: saveBarHeight })),
        EditorView.updateListener.of((update) => {
          if (!update.docChanged) return;
          textarea.value = update.state.doc.toString();
          textarea.dispatchEvent(new Event("input", { bubbles: true }));
        }),
        lineNumbers(),
        highlightSpecialChars({ addSpecialChars: /\u00a0/ }),
        history(),
        keymap.of([{ key: "Enter", run: insertNewlineKeepIndent }, ...defaultKeymap, ...historyKeymap]),
        StreamLanguage.define(textarea.dataset.editor === "yaml" ? yaml : shell),
        syntaxHighlighting(colours),
        findings,
      ],
    });
    textarea.hidden = true;
    textarea.after(this.view.dom);
    textarea.labels[0]?.addEventListener("click", () => this.view.focus());
  }

  show(marks: Mark[]): void {
    this.view.dispatch({ effects: setMarks.of(marks.filter((mark) => mark.field === this.textarea.name)) });
  }

  /** Puts the cursor at a finding's place, whose column counts characters and not UTF-16 units. */
  jumpTo(line: number, column: number): void {
    const { doc } = this.view.state;
    const { from, text } = doc.line(Math.min(line, doc.lines));
    const anchor = from + [...text].slice(0, Math.max(0, column - 1)).join("").length;
    this.view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    this.view.focus();
  }

  /** Replaces the text in one step, which can be undone. */
  replace(text: string): void {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: text } });
    this.view.focus();
  }
}
