import type { Completion } from "../protocol";
import { el, host } from "./dom";

const itemsShown = 50;

/** The list of commands, arguments and @paths that the server offers for the draft. */
export class Completer {
  readonly element = el("div", "completions");
  private items: { text: string; detail?: string }[] = [];
  private word = "";
  private line = "";
  private asked: string | undefined;
  private selected = 0;
  private moved = false;

  constructor(private readonly input: HTMLTextAreaElement) {
    Object.assign(this.element, { id: "completions", role: "listbox", hidden: true });
    input.ariaAutoComplete = "list";
    input.setAttribute("aria-controls", this.element.id);
    input.addEventListener("input", () => this.request());
    input.addEventListener("blur", () => this.close());
  }

  show(line: string, { word, items }: Completion): void {
    if (line !== this.asked) return;
    Object.assign(this, { line, word, items: (items ?? []).slice(0, itemsShown), moved: false });
    const rows = this.items.map(({ text, detail }, index) => {
      const row = el("div", "", el("span", "", text), el("span", "muted", detail));
      Object.assign(row, { id: `completion-${index}`, role: "option" });
      row.addEventListener("mousedown", (event) => {
        event.preventDefault();
        this.accept(index);
      });
      return row;
    });
    this.element.replaceChildren(...rows);
    this.element.hidden = rows.length === 0;
    this.select(0);
  }

  close(): void {
    this.asked = undefined;
    this.element.hidden = true;
    this.input.removeAttribute("aria-activedescendant");
  }

  /** Reports whether the key was for the list. */
  press({ key, shiftKey }: KeyboardEvent): boolean {
    if (this.element.hidden || shiftKey || this.line !== this.beforeCursor()) return false;
    // Enter takes an item only for a name that is being spelt out: never for an argument that the user did not pick.
    const spelling = /^[/@]/.test(this.word) && !this.items.some(({ text }) => text.trim() === this.word);
    if (key === "ArrowDown" || key === "ArrowUp") {
      this.moved = true;
      this.select((this.selected + (key === "ArrowDown" ? 1 : this.items.length - 1)) % this.items.length);
    } else if (key === "Tab" || (key === "Enter" && (this.moved || spelling))) {
      this.accept(this.selected);
    } else if (key === "Escape") {
      this.close();
    } else {
      return false;
    }
    return true;
  }

  private beforeCursor(): string {
    return this.input.value.slice(0, this.input.selectionStart);
  }

  private request(): void {
    const line = this.beforeCursor();
    if (!/^\/[^\n]*$|(^|\s)@\S*$/.test(line)) {
      this.close();
      return;
    }
    this.asked = line;
    // Until the answer comes the list is stale, and no key takes from it, so no row may look chosen.
    for (const row of this.element.children) row.ariaSelected = "false";
    host.postMessage({ type: "complete", line });
  }

  private select(index: number): void {
    this.selected = index;
    for (const [at, row] of [...this.element.children].entries()) row.ariaSelected = String(at === index);
    this.element.children[index]?.scrollIntoView({ block: "nearest" });
    this.input.setAttribute("aria-activedescendant", `completion-${index}`);
  }

  private accept(index: number): void {
    const text = this.items[index]?.text ?? "";
    const end = this.input.selectionStart;
    this.input.setRangeText(/[/\s]$/.test(text) ? text : `${text} `, end - this.word.length, end, "end");
    this.close();
    this.input.dispatchEvent(new Event("input"));
  }
}
