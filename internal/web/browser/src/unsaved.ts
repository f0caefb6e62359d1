// Asks before a page is left with work that is not saved.

import { controlsOf, isEdited } from "./controls";
import { onSent } from "./send";

export function guardUnsaved(form: HTMLFormElement): void {
  let sending = false;
  onSent(form, () => (sending = true));
  form.addEventListener("input", () => (sending = false));
  addEventListener("beforeunload", (event) => {
    const edited = controlsOf(form).some((control) => isEdited(control) && !control.closest("[data-never-saved]"));
    if (!sending && (edited || "unsaved" in form.dataset)) event.preventDefault();
  });
}
