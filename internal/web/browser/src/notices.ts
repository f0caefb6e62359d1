// What a page says about its forms.

export function makeNotice(kind: "error" | "warning", text: string): HTMLElement {
  const notice = Object.assign(document.createElement("div"), { className: `notice ${kind}` });
  notice.setAttribute("role", kind === "error" ? "alert" : "status");
  notice.append(Object.assign(document.createElement("p"), { textContent: text }));
  return notice;
}

/** Scrolls to an error and focuses it. A screen reader does not announce an alert that came with the page. */
export function bringIntoView(error: HTMLElement): void {
  error.tabIndex = -1;
  error.focus({ preventScroll: true });
  error.scrollIntoView({ block: "nearest" });
}

export function showFirstError(): void {
  const error = document.querySelector<HTMLElement>("main [role=alert]");
  if (error) bringIntoView(error);
}

/** Removes what the page says about the last save, which is not true of anything typed since. */
export function removeSaveBanners(): void {
  for (const banner of document.querySelectorAll(".notice.success[role=status], [data-save-banner]")) banner.remove();
}
