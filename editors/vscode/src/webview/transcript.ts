import type { Entry } from "../messages";
import type { Event } from "../protocol";
import { files, fold, notice, Plain, Progress, places, prompt, Tool, table } from "./blocks";
import { el } from "./dom";
import { Markdown } from "./markdown";

/** What one call has put in the transcript. */
class Section {
  readonly element = el("section", "");
  private readonly tools = new Map<string, Tool>();
  private readonly answer: (Markdown | Plain)[] = [];
  private readonly progress = new Progress();
  private growing: { kind: "markdown" | "plain" | "thinking"; block: Markdown | Plain } | undefined;
  private thought: HTMLDetailsElement | undefined;
  private echo: HTMLElement | undefined;
  /** The last thing drawn, if it is a table of lines added and removed. */
  private counts: HTMLElement | undefined;

  constructor(private readonly line: string | undefined) {
    if (line) this.echo = this.add(prompt(line, []));
  }

  take(event: Event): void {
    switch (event.kind) {
      case "prompt":
        // The line was drawn when it was sent; now it is known what went with it.
        if (this.line && event.text.startsWith(this.line)) this.echo?.remove();
        this.echo = undefined;
        this.add(prompt(event.text, event.attached ?? []));
        break;
      case "text":
        this.grow(event.plain ? "plain" : "markdown").append(event.text);
        break;
      case "thinking":
        this.grow("thinking").append(event.text);
        break;
      case "retract":
        this.retract(event.text.length);
        break;
      case "toolStart": {
        const tool = new Tool(event);
        const parent = this.tools.get(event.parent ?? "");
        this.tools.set(event.id, tool);
        parent?.unfold();
        if (parent) parent.children.append(tool.element);
        else this.add(tool.element);
        break;
      }
      case "toolOutput":
        this.tools.get(event.id)?.append(event.text);
        break;
      case "toolEnd":
        this.tools.get(event.id)?.end(event.failed ?? false, event.summary);
        this.tools.delete(event.id);
        break;
      case "changed":
        this.add(files("Changed", event.files ?? [], false));
        break;
      case "diff":
        this.counts?.remove(); // the list of files has them too
        this.add(files(event.title || "Changes", event.files ?? [], true));
        break;
      case "table": {
        const drawn = this.add(table(event));
        if (event.rows?.every(([, size]) => /^\+\d+ -\d+$/.test(size ?? ""))) this.counts = drawn;
        break;
      }
      case "places":
        this.add(places(event));
        break;
      case "notice":
        this.add(notice(event.level, event.text));
        break;
      case "progress":
        this.progress.update(event);
        if (event.total > 0 && event.done >= event.total) this.progress.element.remove();
        else if (this.element.lastElementChild !== this.progress.element) this.element.append(this.progress.element);
        break;
    }
  }

  end(): void {
    this.close();
    this.progress.element.remove();
    for (const tool of this.tools.values()) tool.end(true, "It did not finish.");
    if (!this.element.hasChildNodes()) this.element.remove();
  }

  private add<T extends HTMLElement>(element: T): T {
    this.close();
    return this.element.appendChild(element);
  }

  private grow(kind: "markdown" | "plain" | "thinking"): Markdown | Plain {
    if (this.growing?.kind === kind) return this.growing.block;
    const block = kind === "markdown" ? new Markdown() : new Plain(kind === "plain" ? "output" : "thought");
    if (kind === "thinking") {
      this.thought = this.add(fold("thinking", ["Thinking"], el("div", "body scroller", block.element)));
      this.thought.open = true;
    } else {
      this.add(block.element);
      this.answer.push(block);
    }
    this.growing = { kind, block };
    return block;
  }

  private close(): void {
    this.growing?.block.finish();
    if (this.growing?.kind === "thinking" && this.thought) this.thought.open = false;
    this.growing = this.counts = undefined;
  }

  private retract(count: number): void {
    let left = count;
    for (const block of this.answer.toReversed()) {
      if (left === 0) return;
      const cut = Math.min(left, block.length);
      block.cut(cut);
      left -= cut;
    }
  }
}

export class Transcript {
  readonly element = el("div", "transcript");
  private readonly sections = new Map<number, Section>();

  constructor() {
    this.element.role = "log";
    this.element.ariaLabel = "Conversation";
  }

  take(entries: Entry[], reset: boolean): void {
    // Drawn off the page, a long history is laid out once.
    const place = reset ? document.createComment("") : undefined;
    if (place) {
      this.element.replaceWith(place);
      this.element.replaceChildren();
      this.sections.clear();
    }
    for (const entry of entries) {
      if (entry.type === "begin") {
        this.end(0); // what belongs to no call goes on below this one
        this.begin(entry.call, entry.line);
      } else if (entry.type === "event") {
        (this.sections.get(entry.call) ?? this.begin(entry.call, undefined)).take(entry.event);
      } else {
        this.end(entry.call);
      }
    }
    place?.replaceWith(this.element);
  }

  private begin(call: number, line: string | undefined): Section {
    const section = new Section(line);
    this.sections.set(call, section);
    this.element.append(section.element);
    return section;
  }

  private end(call: number): void {
    this.sections.get(call)?.end();
    this.sections.delete(call);
  }
}
