import { verdicts } from "../format";
import { hunkIds } from "../hunks";
import type { Answer, FileDiff, Question } from "../protocol";
import { diffLines, paged, stat } from "./blocks";
import { button, type Child, el, host, icon, titled } from "./dom";

const hunkLinesShown = 6;
const buttonStyles: Record<string, string> = { yes: "primary", always: "link always" };

/** A question above the input. It never takes the focus, so a key that was meant for something else cannot answer it. */
export class QuestionCard {
  readonly element: HTMLElement;
  private readonly boxes = new Map<string, HTMLInputElement>();
  private readonly text = el("input", "field");
  private yes: HTMLButtonElement | undefined;
  private rejected: string[] = [];

  constructor(
    private readonly id: number,
    private readonly question: Question,
  ) {
    const { message, detail, options, multiple } = question;
    const [choices, controls] = !options?.length ? this.freeText() : multiple ? this.several() : this.oneOf();
    this.element = el(
      "div",
      "question",
      el("div", "message", icon("question"), el("span", "", message)),
      el("div", "subject-matter", detail && el("div", "plain output", detail), ...this.proposal(), choices),
      ...controls,
    );
    this.element.role = "group";
    this.element.ariaLabel = "Question";
  }

  setRejected(rejected: string[]): void {
    this.rejected = rejected;
    for (const [hunk, box] of this.boxes) box.checked = !rejected.includes(hunk);
    const total = hunkIds(this.question.files).length;
    if (!this.yes || total === 0) return;
    const { yes } = verdicts(this.question);
    this.yes.textContent = rejected.length > 0 ? `${yes} ${total - rejected.length} of ${total}` : yes;
    this.yes.disabled = rejected.length === total;
  }

  private reply(answer: Answer): void {
    host.postMessage({ type: "answer", id: this.id, answer });
  }

  private onEnter(act: () => void): void {
    this.text.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && act());
  }

  private dismiss(): HTMLElement {
    return button("secondary", () => this.reply({ answer: null }), "Dismiss");
  }

  private freeText(): [Child, Child[]] {
    const send = (): void => this.reply({ answer: this.text.value });
    this.text.value = this.question.default ?? "";
    titled(this.text, "Your answer").placeholder = "Your answer";
    this.onEnter(send);
    const ready = (this.question.suggest ?? []).map((answer) =>
      button("secondary", () => this.reply({ answer }), answer),
    );
    return [
      el("div", "buttons", ...ready),
      [this.text, el("div", "buttons", button("primary", send, "Answer"), this.dismiss())],
    ];
  }

  private several(): [Child, Child[]] {
    const options = (this.question.options ?? []).map((option) => ({ ...option, box: checkbox() }));
    const send = (): void =>
      this.reply({ answer: "yes", chosen: options.filter(({ box }) => box.checked).map(({ id }) => id) });
    const list = el("div", "", ...options.map(({ box, label }) => el("label", "choice", box, el("span", "", label))));
    return [list, [el("div", "buttons", button("primary", send, "Done"), this.dismiss())]];
  }

  private oneOf(): [Child, Child[]] {
    const { options, files } = this.question;
    const choose = (answer: string): void =>
      this.reply(this.text.value ? { answer, reason: this.text.value } : { answer });
    // The long label of "always" would part yes from no.
    const ordered = (options ?? []).toSorted((a, b) => Number(a.id === "always") - Number(b.id === "always"));
    const buttons = ordered.map(({ id, label }) => {
      const words = id === "no" && files?.length ? verdicts(this.question).no : label;
      const choice = button(buttonStyles[id] ?? "secondary", () => choose(id), words);
      if (id === "yes") this.yes = choice;
      return choice;
    });
    if (!options?.some(({ id }) => id === "no")) {
      return [el("div", "buttons stacked", ...buttons), [el("div", "buttons", this.dismiss())]];
    }
    titled(this.text, "Why not, for the model").placeholder = "Why not? (optional)";
    this.text.addEventListener("input", () =>
      host.postMessage({ type: "reason", id: this.id, reason: this.text.value }),
    );
    // Enter after a reason refuses: the hunks that are unticked, or else everything.
    this.onEnter(() => this.text.value && choose(this.rejected.length > 0 ? "yes" : "no"));
    return [undefined, [this.text, el("div", "buttons", ...buttons)]];
  }

  private proposal(): Child[] {
    const files = this.question.files ?? [];
    const list = el("div", "");
    const all = files.length > 1 && button("link", { type: "review", id: this.id }, `Open all ${files.length} files`);
    return [all, list, paged(list, files, (file, index) => this.file(file, index))];
  }

  private file(file: FileDiff, index: number): HTMLElement {
    const parts = [icon("diff"), el("span", "subject link", file.name), stat(file)];
    const head = titled(
      button("file-head", { type: "review", id: this.id, file: index }, ...parts),
      `Review ${file.name}`,
    );
    if (this.question.whole) return head;
    const choosable = hunkIds(this.question.files).length > 1;
    const list = el("div", "");
    const more = paged(list, file.hunks ?? [], (hunk) => {
      const box = titled(checkbox(), `Accept the hunk at line ${hunk.oldStart}`);
      box.checked = !this.rejected.includes(hunk.id);
      box.addEventListener("change", () => host.postMessage({ type: "toggleHunk", id: this.id, hunk: hunk.id }));
      this.boxes.set(hunk.id, box);
      return el("label", "hunk", choosable && box, diffLines(dedented(hunk.diff), hunkLinesShown));
    });
    return el("div", "", head, list, more);
  }
}

/** A hunk without the indentation that all its lines share, which would fill a narrow panel. */
function dedented(diff: string): string {
  const indents = [...diff.matchAll(/^[-+ ]([ \t]*)\S/gm)].map(([, indent = ""]) => indent.length);
  const shared = indents.reduce((least, width) => Math.min(least, width), indents[0] ?? 0);
  return diff.replace(new RegExp(`^([-+ ])[ \\t]{0,${shared}}`, "gm"), "$1 ");
}

function checkbox(): HTMLInputElement {
  return Object.assign(el("input", ""), { type: "checkbox" });
}
