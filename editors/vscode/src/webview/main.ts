import "@vscode/codicons/dist/codicon.css";
import "./chat.css";
import "./dock.css";
import "./transcript.css";
import "./syntax.css";
import type { ToView } from "../messages";
import { Composer } from "./composer";
import { Dock } from "./dock";
import { el, host, icon, iconButton } from "./dom";
import { followLinks } from "./markdown";
import { QuestionCard } from "./question";
import { Transcript } from "./transcript";

const hints = [
  ["/", "commands, skills and templates"],
  ["@", "attach a file"],
  ["!", "run a shell command"],
];

/** Keeps the end of the transcript in sight, until the user scrolls away from it. */
class Scroller {
  readonly element: HTMLElement;
  readonly jump = iconButton("arrow-down", "Go to the end", () => this.follow());
  private following = true;
  private top = 0;

  constructor(content: HTMLElement) {
    this.element = el("main", "", content);
    this.element.tabIndex = 0;
    this.jump.classList.add("jump");
    this.jump.hidden = true;
    this.element.addEventListener("scroll", () => this.scrolled());
    const observer = new ResizeObserver(() => this.following && this.follow());
    observer.observe(content);
    observer.observe(this.element);
    // Unfolding something is a wish to read it where it is.
    content.addEventListener("click", ({ target }) => {
      if (target instanceof Element && target.closest("details:not([open]) > summary")) this.following = false;
    });
  }

  follow(): void {
    this.following = this.jump.hidden = true;
    this.element.scrollTop = this.element.scrollHeight;
    this.top = this.element.scrollTop;
  }

  private scrolled(): void {
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    if (scrollHeight - scrollTop - clientHeight < 8) this.following = true;
    else if (scrollTop < this.top) this.following = false;
    this.top = scrollTop;
    this.jump.hidden = this.following;
  }
}

function main(): void {
  const transcript = new Transcript();
  const working = el("div", "working", icon("loading codicon-modifier-spin"), "Working…");
  const welcome = el(
    "div",
    "welcome",
    el("h1", "", "Stoker"),
    el("p", "", "It sees your unsaved buffers, and never overwrites your typing."),
    el("div", "hints", ...hints.flatMap(([key, words]) => [el("kbd", "", key), el("span", "", words)])),
  );
  const scroller = new Scroller(el("div", "content", transcript.element, welcome, working));
  const composer = new Composer(() => scroller.follow());
  const dock = new Dock();
  const questions = el("div", "questions");
  const cards = new Map<number, QuestionCard>();
  questions.ariaLive = "polite";
  working.hidden = true;
  document.body.append(
    scroller.element,
    el("footer", "", scroller.jump, dock.above, questions, composer.element, dock.below),
  );
  followLinks(transcript.element);

  window.addEventListener("message", ({ data }: MessageEvent<ToView>) => {
    switch (data.type) {
      case "entries":
        transcript.take(data.entries, data.reset);
        if (data.reset || data.entries.some(({ type }) => type === "begin")) scroller.follow();
        break;
      case "state":
        working.hidden = !data.state.running;
        transcript.element.ariaBusy = String(data.state.running);
        composer.update(data.state);
        dock.update(data.state);
        break;
      case "question": {
        const card = cards.get(data.id) ?? new QuestionCard(data.id, data.question);
        if (!cards.has(data.id)) questions.append(card.element);
        cards.set(data.id, card);
        card.setRejected(data.rejected);
        break;
      }
      case "withdraw":
        if (document.hasFocus() && cards.get(data.id)?.element.contains(document.activeElement)) composer.input.focus();
        cards.get(data.id)?.element.remove();
        cards.delete(data.id);
        break;
      case "completion":
        composer.completer.show(data.line, data.completion);
        break;
      case "draft":
        composer.addText(data.text);
        break;
      case "focus":
        composer.input.focus();
        break;
    }
  });
  window.addEventListener("keydown", ({ key, defaultPrevented, isComposing }) => {
    if (key === "Escape" && !defaultPrevented && !isComposing && !working.hidden) host.postMessage({ type: "stop" });
  });
  window.addEventListener("focus", () => {
    host.postMessage({ type: "focused", focused: true });
    if (document.activeElement === document.body) composer.input.focus();
  });
  window.addEventListener("blur", () => host.postMessage({ type: "focused", focused: false }));
  host.postMessage({ type: "ready" });
  host.postMessage({ type: "focused", focused: document.hasFocus() });
}

main();
