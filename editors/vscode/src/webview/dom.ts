import type { FromView } from "../messages";

interface Host {
  postMessage(message: FromView): void;
  getState(): { draft?: string } | undefined;
  setState(state: { draft: string }): void;
}

declare function acquireVsCodeApi(): Host;

export const host: Host = acquireVsCodeApi();

export type Child = Node | string | false | undefined;

/** Makes an element. Strings become text nodes, so nothing that is passed here can be markup. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  fill(element, children);
  return element;
}

export function fill(element: HTMLElement, children: Child[]): void {
  element.replaceChildren();
  for (const child of children) if (child) element.append(child);
}

export function icon(name: string): HTMLElement {
  const element = el("span", `codicon codicon-${name}`);
  element.ariaHidden = "true";
  return element;
}

export function button(className: string, press: FromView | (() => void), ...children: Child[]): HTMLButtonElement {
  const element = el("button", className, ...children);
  element.addEventListener("click", (event) => {
    event.preventDefault(); // within a summary, it would fold too
    if (typeof press === "function") press();
    else host.postMessage(press);
  });
  return element;
}

export function iconButton(name: string, label: string, press: FromView | (() => void)): HTMLButtonElement {
  return titled(button("tool-button", press, icon(name)), label);
}

export function titled<T extends HTMLElement>(element: T, title: string): T {
  element.title = title;
  element.ariaLabel = title;
  return element;
}
