import type { Entry } from "./messages";
import type { Event } from "./protocol";
import type { ChatView } from "./view";

const batchDelay = 30;
const outputKept = 64 * 1024;

/** The transcript's entries: kept to draw the chat again, and sent to it in batches. */
export class Log {
  private entries: Entry[] = [];
  private unsent: Entry[] = [];
  private timer: NodeJS.Timeout | undefined;
  private sinceFetch: Entry[] | undefined;
  private readonly open = new Set<number>();

  constructor(private readonly view: ChatView) {}

  add(entry: Entry): void {
    if (entry.type === "begin") this.open.add(entry.call);
    if (entry.type === "end") this.open.delete(entry.call);
    append(this.entries, entry);
    append(this.unsent, entry);
    this.sinceFetch?.push(entry);
    if (!this.timer) this.flush();
  }

  /** Replaces the transcript with the server's history, followed by what arrived while that was fetched. */
  async replace(fetch: () => Promise<Event[]>): Promise<void> {
    const later: Entry[] = [...this.open].map((call) => ({ type: "begin", call }));
    this.sinceFetch = later;
    try {
      const history = await fetch();
      if (this.sinceFetch !== later) return;
      // A turn that began meanwhile may be in the history too.
      const begun = later.flatMap((entry) =>
        entry.type === "event" && entry.event.kind === "prompt" ? entry.event : [],
      );
      const last = history.findLastIndex((event) => event.kind === "prompt");
      const lastPrompt = history[last];
      const twice = lastPrompt?.kind === "prompt" && lastPrompt.text === begun[0]?.text;
      this.entries = [];
      for (const event of twice ? history.slice(0, last) : history)
        append(this.entries, { type: "event", call: 0, event });
      for (const entry of [{ type: "end", call: 0 } as const, ...later]) append(this.entries, entry);
      this.redraw();
    } finally {
      if (this.sinceFetch === later) this.sinceFetch = undefined;
    }
  }

  redraw(): void {
    this.unsent = [];
    this.view.post({ type: "entries", entries: this.entries, reset: true });
  }

  private flush(): void {
    this.timer = undefined;
    if (this.unsent.length === 0) return;
    this.view.post({ type: "entries", entries: this.unsent.splice(0), reset: false });
    this.timer = setTimeout(() => this.flush(), batchDelay);
  }
}

function append(entries: Entry[], entry: Entry): void {
  const last = entries.at(-1);
  const joined =
    last?.type === "event" && entry.type === "event" && last.call === entry.call && join(last.event, entry.event);
  if (joined) entries[entries.length - 1] = { type: "event", call: entry.call, event: joined };
  else entries.push(entry);
}

/** The one event that stands for two in a row, if there is one. */
function join(first: Event, second: Event): Event | undefined {
  if (first.kind === "text" && second.kind === "text" && first.plain === second.plain) {
    return { ...first, text: first.text + second.text };
  }
  if (first.kind === "thinking" && second.kind === "thinking") return { ...first, text: first.text + second.text };
  if (first.kind === "toolOutput" && second.kind === "toolOutput" && first.id === second.id) {
    const text = first.text + second.text;
    return { ...first, text: text.length > 2 * outputKept ? `…${text.slice(-outputKept)}` : text };
  }
  return first.kind === "progress" && second.kind === "progress" && first.label === second.label ? second : undefined;
}
