// Hides the text to copy while the form that shaped it says something else.

import { controlsOf, isEdited } from "./controls";

export function withholdUntilUpdated(form: HTMLFormElement): void {
  const update = form.querySelector("button:not(.primary)");
  const compare = (): void => {
    const differs = controlsOf(form).some(isEdited);
    update?.classList.toggle("primary", differs);
    for (const part of document.querySelectorAll<HTMLElement>(".copyable, .facts")) part.hidden = differs;
    document.getElementById("withheld")?.toggleAttribute("hidden", !differs);
  };
  form.addEventListener("input", compare);
  // After Back, a browser puts back earlier choices without an input event.
  addEventListener("pageshow", compare);
}
