import { fill as contextFill, cost, todosDone, tokens, totalTokens, usageLines } from "../format";
import type { ChatState } from "../messages";
import type { Status } from "../protocol";
import { fold } from "./blocks";
import { button, el, fill, icon, titled } from "./dom";

const todoIcons = { pending: "circle-large", active: "arrow-circle-right", done: "pass", failed: "error" };
const fullWarning = 75;

/** What stands around the input: a problem, the todos and queued prompts above it, and the usage below. */
export class Dock {
  private readonly problem = el("div", "problem");
  private readonly todoHead = el("span", "subject");
  private readonly todoList = el("ul", "");
  private readonly todos = fold("todos", [this.todoHead], this.todoList);
  private readonly queued = el("div", "queued");
  readonly above = el("div", "", this.problem, this.todos, this.queued);
  readonly below = el("div", "usage");
  private problemShown: string | undefined;

  constructor() {
    this.todos.open = this.todos.hidden = this.problem.hidden = true;
    this.problem.role = "alert";
  }

  update({ problem, status, queued }: ChatState): void {
    if (problem?.message !== this.problemShown) {
      this.problemShown = problem?.message;
      this.problem.hidden = !problem;
      const actions = (problem?.actions ?? []).map(({ label, command }, index) =>
        button(index === 0 ? "primary" : "secondary", { type: "command", command }, label),
      );
      const message = el("div", "message", icon("warning"), el("span", "", problem?.message));
      fill(this.problem, [message, el("div", "buttons", ...actions)]);
    }
    fill(
      this.queued,
      queued.map((line) => el("div", "", icon("watch"), el("span", "subject", `Queued: ${line}`))),
    );
    this.updateTodos(status);
    this.updateUsage(status);
  }

  private updateTodos(status: Status | undefined): void {
    const todos = status?.todos ?? [];
    this.todos.hidden = todos.length === 0;
    this.todoHead.textContent = `Todos: ${status && todosDone(status)} done`;
    fill(
      this.todoList,
      todos.map(({ text, state }) => el("li", state, titled(icon(todoIcons[state]), state), el("span", "", text))),
    );
  }

  private updateUsage(status: Status | undefined): void {
    fill(
      this.below,
      (status?.badges ?? []).map((badge) => el("span", "badge", badge)),
    );
    if (!status || totalTokens(status) + status.context === 0) return;
    const percent = contextFill(status);
    const bar = Object.assign(el("progress", (percent ?? 0) > fullWarning ? "full" : ""), {
      max: 100,
      value: percent ?? 0,
    });
    const words = [percent !== undefined && `${percent}%`, `${tokens(totalTokens(status))} tokens`, cost(status)];
    const figures = el("span", "figures", percent !== undefined && bar, words.filter(Boolean).join(" · "));
    this.below.append(titled(figures, usageLines(status).join("\n")));
  }
}
