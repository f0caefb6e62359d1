// Reading a form's controls.

export type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

export function controlsOf(form: HTMLFormElement): Control[] {
  return [...form.querySelectorAll<Control>("input[name], select[name], textarea[name]")];
}

/** Returns what a form would send. */
export function fieldsOf(form: HTMLFormElement, submitter: HTMLElement | null = null): URLSearchParams {
  return new URLSearchParams([...new FormData(form, submitter)].map(([name, value]) => [name, String(value)]));
}

export function isTick(control: Control): control is HTMLInputElement & { type: "checkbox" | "radio" } {
  return control.type === "checkbox" || control.type === "radio";
}

/** Reports whether a control differs from what the server wrote. */
export function isEdited(control: Control): boolean {
  if (isTick(control)) return control.checked !== control.defaultChecked;
  if (!(control instanceof HTMLSelectElement)) return control.value !== control.defaultValue;
  return control.selectedIndex !== Math.max(0, [...control.options].findIndex((option) => option.defaultSelected));
}

/** Reports whether a form has more to fill in than a password. */
export function hasFields(form: HTMLFormElement): boolean {
  return controlsOf(form).some(({ type }) => type !== "hidden" && type !== "password");
}

/** Reports whether a form has more to lose than a click or a password. */
export function holdsWork(form: HTMLFormElement): boolean {
  return "unsaved" in form.dataset || hasFields(form);
}
