// The parts of a transcript other than Markdown.

import { diffBody } from "../hunks";
import type { EventOf, FileDiff, Level } from "../protocol";
import { button, type Child, el, fill, icon, iconButton, titled } from "./dom";

const diffLinesShown = 400;
const rowsAtOnce = 200;
const sentenceLimit = 300;

/** Preformatted text that grows at its end, and keeps only its last `limit` characters. */
export class Plain {
  readonly element: HTMLElement;
  length = 0;

  constructor(
    className: string,
    private readonly limit = 1_000_000,
  ) {
    this.element = el("div", `plain ${className}`);
  }

  /** Each run of lines is a block of its own, so that adding one lays out only that one. */
  append(raw: string): void {
    const text = raw.slice(-this.limit);
    const last = this.element.lastElementChild;
    const open = last?.textContent ?? "";
    const whole = open.length > 4000 ? text.indexOf("\n") + 1 || (open.length > 16_000 ? 0 : text.length) : text.length;
    if (last && whole > 0) last.textContent = open + text.slice(0, whole);
    if (!last || whole < text.length) this.element.append(el("div", "", last ? text.slice(whole) : text));
    this.length += text.length;
    while (this.length > this.limit && this.element.childElementCount > 1) {
      this.length -= this.element.firstElementChild?.textContent?.length ?? 0;
      this.element.firstElementChild?.remove();
      this.element.classList.add("clipped");
    }
  }

  /** Blank lines that space out a terminal would be an empty box here, and a lone sentence reads better as prose. */
  finish(): void {
    if (this.length > sentenceLimit) return;
    const text = (this.element.textContent ?? "").replace(/^\n+/, "").trimEnd();
    fill(this.element, [text !== "" && el("div", "", text)]);
    if (/^\p{Lu}.*\.$/u.test(text)) this.element.classList.replace("output", "sentence");
  }

  cut(count: number): void {
    const text = this.element.textContent ?? "";
    this.element.replaceChildren();
    this.length = 0;
    this.append(text.slice(0, text.length - count));
  }
}

export function fold(className: string, summary: Child[], ...body: Child[]): HTMLDetailsElement {
  return el("details", className, el("summary", "", icon("chevron-right"), ...summary), ...body);
}

/** A tool call. It unfolds while output streams, and folds again if all went well. */
export class Tool {
  readonly element: HTMLDetailsElement;
  readonly children = el("div", "nested");
  private readonly output = new Plain("output", 64 * 1024);
  private readonly state = el("span", "state", icon("loading codicon-modifier-spin"));
  private readonly result = el("div", "result");
  private touched = false;

  constructor({ name, summary }: EventOf<"toolStart">) {
    const head = [el("span", "name", name), titled(el("span", "subject", summary), summary), this.state];
    const body = [this.children, el("div", "scroller", this.output.element), this.result];
    this.element = fold("tool running", head, el("div", "body", ...body));
    this.element.firstElementChild?.addEventListener("click", () => {
      this.touched = true;
    });
  }

  unfold(): void {
    if (!this.touched) this.element.open = true;
  }

  append(text: string): void {
    // biome-ignore lint/suspicious/noControlCharactersInRegex: these are a program's colour codes
    this.output.append(text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, ""));
    this.unfold();
  }

  end(failed: boolean, summary: string): void {
    this.element.className = failed ? "tool failed" : "tool done";
    fill(this.state, [titled(icon(failed ? "error" : "check"), failed ? "failed" : "done")]);
    this.result.textContent = summary;
    if (!this.touched) this.element.open = failed;
  }
}

export function prompt(text: string, attached: string[]): HTMLElement {
  const chips = attached.map((name) => el("span", "chip", icon("file"), el("span", "", name)));
  const className = /^[/!]/.test(text) ? "prompt command" : "prompt";
  return el("div", className, el("div", "words", text), chips.length > 0 && el("div", "chips", ...chips));
}

export function notice(level: Level, text: string): HTMLElement {
  return el("div", `notice ${level}`, icon(level), el("span", "", text));
}

export function table({ title, columns, rows }: EventOf<"table">): HTMLElement {
  const body = el("tbody", "");
  const head = columns && el("thead", "", el("tr", "", ...columns.map((name) => el("th", "", name))));
  const more = paged(body, rows ?? [], (row) => el("tr", "", ...row.map((cell) => el("td", "", cell))));
  return el("div", "listing", title && el("div", "title", title), el("table", "", head ?? undefined, body), more);
}

export function places({ title, places }: EventOf<"places">): HTMLElement {
  const list = el("div", "");
  const more = paged(list, places ?? [], ({ uri, range, name, line, text }) => {
    const parts = [el("span", "link", line ? `${name}:${line}` : name), " ", el("span", "", text?.trim())];
    return button("place", { type: "openPlace", uri, range }, ...parts);
  });
  return el("div", "listing", title && el("div", "title", title), list, more);
}

export function files(title: string, changed: FileDiff[], heading: boolean): HTMLElement {
  const list = el("div", "");
  const more = paged(list, changed, (file) => {
    const details = fold("file", [
      titled(el("span", "subject", file.name), file.name),
      stat(file),
      iconButton("diff", "Open in the diff view", { type: "showDiff", title, files: [file] }),
      iconButton("go-to-file", "Open the file", { type: "openPlace", uri: file.uri }),
    ]);
    details.addEventListener("toggle", () => details.append(diffLines(file.diff)), { once: true });
    return details;
  });
  const all = changed.length > 1 && button("link", { type: "showDiff", title, files: changed }, "Open all");
  return el("div", "files", (heading || all) && el("div", "title", el("span", "", title), all), list, more);
}

export function stat({ diff }: FileDiff): HTMLElement {
  const count = (mark: string): number => diffBody(diff).filter((line) => line.startsWith(mark)).length;
  return el("span", "stat", el("span", "added", `+${count("+")}`), " ", el("span", "removed", `−${count("-")}`));
}

export function diffLines(diff: string, limit = diffLinesShown): HTMLElement {
  const lines = diffBody(diff);
  const classes: Record<string, string> = { "+": "inserted", "-": "deleted", "@": "muted" };
  const shown = lines.slice(0, limit).map((line) => el("div", classes[line.charAt(0)] ?? "", line.trimEnd() || " "));
  const rest = lines.length > limit && el("div", "muted", `… ${lines.length - limit} more lines`);
  return el("div", "diff", el("div", "", ...shown, rest));
}

export class Progress {
  private readonly label = el("span", "");
  private readonly bar = el("progress", "");
  readonly element = el("label", "progress", this.label, this.bar);

  update({ label, done, total }: EventOf<"progress">): void {
    this.label.textContent = total > 0 ? `${label} · ${Math.floor((100 * done) / total)}%` : label;
    if (total > 0) this.bar.value = done / total;
    else this.bar.removeAttribute("value");
  }
}

/** Draws the first items into `list`, and returns a button that draws more. */
export function paged<T>(list: HTMLElement, items: T[], draw: (item: T, index: number) => HTMLElement): HTMLElement {
  let drawn = 0;
  const drawMore = (): void => {
    list.append(...items.slice(drawn, drawn + rowsAtOnce).map((item, index) => draw(item, drawn + index)));
    drawn += rowsAtOnce;
    more.hidden = drawn >= items.length;
    more.textContent = more.hidden ? "" : `Show more (${items.length - drawn} left)`;
  };
  const more = button("link", drawMore);
  drawMore();
  return more;
}
