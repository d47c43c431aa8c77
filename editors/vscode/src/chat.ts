import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import { Attention } from "./attention";
import { Diffs } from "./diffs";
import { insertAtCursor, openLink, openPlace, where, whereLabel } from "./editor";
import { messageOf } from "./format";
import type { Keys } from "./keys";
import { Log } from "./log";
import type { ChatState, FromView, Problem } from "./messages";
import { type Completion, cancelledCode, type Event, type EventOf, type Status } from "./protocol";
import { Questions } from "./questions";
import { Server, Unavailable } from "./server";
import { StatusBar } from "./statusbar";
import { ChatView } from "./view";

const sentKept = 200;
const outputKinds: readonly string[] = ["text", "table", "places", "diff"];

const noModel: Problem = {
  message: "No model is set up. Add a provider's API key, or start a local server. Refactorings work without one.",
  actions: [
    { label: "Set an API Key", command: "stoker.ui.setKey" },
    { label: "Check the Setup", command: "stoker.doctor" },
  ],
};

/** The conversation: it sends what the user asks for, and routes what comes back. */
export class Chat {
  readonly view: ChatView;
  readonly server: Server;
  readonly questions: Questions;
  private readonly diffs = new Diffs();
  private readonly statusBar = new StatusBar();
  private readonly attention: Attention;
  private readonly log: Log;
  private readonly running = new Set<vscode.CancellationTokenSource>();
  private readonly queued: string[] = [];
  private status: Status | undefined;
  private problem: Problem | undefined;
  private waiting = 0;
  private calls = 0;
  private posted = "";

  constructor(
    private readonly context: vscode.ExtensionContext,
    keys: Keys,
    offer: (commands: string[]) => void,
  ) {
    this.view = new ChatView(vscode.Uri.joinPath(context.extensionUri, "dist"));
    this.attention = new Attention(this.view);
    this.log = new Log(this.view);
    this.questions = new Questions(this.view, this.diffs, this.attention, (count) => {
      this.waiting = count;
      this.view.setWaiting(count);
      this.update();
    });
    this.server = new Server(context.workspaceState, keys, {
      started: (commands) => {
        offer(commands);
        void this.redraw();
      },
      event: (event) => this.take(0, event),
      ask: (question, withdrawn) => this.questions.ask(question, withdrawn),
      problem: (problem) => this.setProblem(problem),
    });
    context.subscriptions.push(
      this.view,
      this.diffs,
      this.statusBar,
      this.attention,
      this.view.onMessage((message) => this.receive(message).catch((error) => this.report(0, error))),
      vscode.window.onDidChangeActiveTextEditor(() => this.update()),
      vscode.window.onDidChangeTextEditorSelection(() => this.update()),
    );
    this.update();
  }

  /** Runs a command from the palette, a key or a code action. */
  async runCommand(command: string, args: unknown[], line: string): Promise<void> {
    this.attention.acted(true);
    void this.view.reveal();
    await this.call(command, args, line);
  }

  async complete(line: string): Promise<Completion> {
    return this.server.request<Completion>("stoker/complete", { line });
  }

  private async send(line: string, withContext: boolean): Promise<void> {
    const isCommand = /^[/!]/.test(line);
    const sent = [...this.sent().filter((earlier) => earlier !== line), line].slice(-sentKept);
    void this.context.workspaceState.update("sent", sent);
    this.attention.acted(false);
    const queue = !isCommand && this.status?.busy;
    if (queue) this.queued.push(line);
    await this.call("stoker.chat", [{ args: line, ...(withContext ? where() : {}) }], queue ? undefined : line);
  }

  private async call(command: string, args: unknown[], line: string | undefined): Promise<void> {
    const call = ++this.calls;
    const cancel = new vscode.CancellationTokenSource();
    const kinds = new Set<string>();
    let ending = "The turn has ended.";
    this.running.add(cancel);
    this.log.add({ type: "begin", call, ...(line === undefined ? {} : { line }) });
    this.update();
    try {
      const onEvent = (event: Event): void => {
        kinds.add(event.kind);
        this.take(call, event);
      };
      const { text, data } = await this.server.execute(command, args, onEvent, cancel.token);
      const queued = (data as { queued?: boolean } | null | undefined)?.queued;
      if (text && !queued && !outputKinds.some((kind) => kinds.has(kind))) {
        this.take(call, { kind: "text", text, plain: true });
      }
    } catch (error) {
      ending = messageOf(error);
      this.report(call, error);
    }
    this.running.delete(cancel);
    this.log.add({ type: "end", call });
    if (this.running.size === 0 && this.queued.length > 0 && !this.status?.busy) {
      // The turn ended before the model got them.
      this.view.post({ type: "draft", text: this.queued.splice(0).join("\n") });
    }
    this.update();
    if (kinds.has("prompt") && ending && !cancel.token.isCancellationRequested) this.attention.notify(ending);
  }

  private report(call: number, error: unknown): void {
    if (error instanceof ResponseError && error.code === cancelledCode) {
      this.take(call, { kind: "notice", level: "info", text: "Stopped." });
    } else if (!(error instanceof Unavailable)) {
      this.take(call, { kind: "notice", level: "error", text: messageOf(error) });
    }
  }

  private take(call: number, event: Event): void {
    switch (event.kind) {
      case "status":
        this.status = event;
        this.update();
        return;
      case "request":
        void this.carryOut(event);
        return;
      case "prompt":
        this.attention.released();
        if (this.queued.includes(event.text)) this.queued.splice(this.queued.indexOf(event.text), 1);
        this.update();
        break;
      case "diff":
        if (!this.attention.expectsReply()) break; // it opens from the transcript
        void this.attention.keepingChatFocus(() => this.diffs.show(event.title || "changes", event.files ?? []));
        break;
      case "notice":
        if (call === 0 && event.level !== "info") this.attention.notify(event.text);
        break;
    }
    this.log.add({ type: "event", call, event });
  }

  private async carryOut({ action, text = "" }: EventOf<"request">): Promise<void> {
    if (action === "copy") await vscode.env.clipboard.writeText(text);
    if (action === "draft") await this.view.focus({ type: "draft", text });
    if (action === "redraw") await this.redraw();
    if (action === "quit") await vscode.commands.executeCommand("stoker.chatView.removeView");
  }

  private async redraw(): Promise<void> {
    const fetch = async (): Promise<Event[]> =>
      ((await this.server.execute("stoker.history", [])).data ?? []) as Event[];
    await this.log.replace(fetch).catch((error) => this.report(0, error));
  }

  private async receive(message: FromView): Promise<unknown> {
    switch (message.type) {
      case "ready":
        this.posted = "";
        this.update();
        this.log.redraw();
        return this.questions.postAll();
      case "send":
        return this.send(message.line, message.withContext);
      case "stop":
        for (const cancel of this.running) cancel.cancel();
        return this.running.size === 0 && this.server.execute("stoker.cancel", []);
      case "complete":
        return this.view.post({
          type: "completion",
          line: message.line,
          completion: await this.complete(message.line),
        });
      case "answer":
        return this.questions.answer(message.id, message.answer);
      case "reason":
        return this.questions.setReason(message.id, message.reason);
      case "toggleHunk":
        return this.questions.toggleHunk(message.id, message.hunk);
      case "review":
        return this.questions.review(message.id, message.file);
      case "showDiff":
        return this.diffs.show(message.title, message.files);
      case "openPlace":
        return openPlace(vscode.Uri.parse(message.uri), message.range);
      case "openLink":
        return openLink(message.target);
      case "copy":
        return vscode.env.clipboard.writeText(message.text);
      case "insert":
        return insertAtCursor(message.text);
      case "command": {
        const offered = this.state().problem?.actions.some(({ command }) => command === message.command);
        return (offered || message.command.startsWith("stoker.ui.")) && vscode.commands.executeCommand(message.command);
      }
      case "focused":
        return undefined;
    }
  }

  private setProblem(problem: Problem | undefined): void {
    this.problem = problem;
    if (problem) this.status = undefined;
    this.update();
    if (!problem || this.view.visible || !vscode.workspace.isTrusted) return;
    const items = problem.actions.map(({ label, command }) => ({ title: label, command }));
    void vscode.window
      .showErrorMessage(problem.message, ...items)
      .then((item) => item && vscode.commands.executeCommand(item.command));
  }

  private sent(): string[] {
    return this.context.workspaceState.get<string[]>("sent", []);
  }

  private state(): ChatState {
    return {
      status: this.status,
      problem: this.problem ?? (this.status?.model === "" ? noModel : undefined),
      running: this.running.size > 0 || (this.status?.busy ?? false),
      queued: this.queued,
      context: whereLabel(),
      sent: this.sent(),
    };
  }

  /** Runs at every cursor move, so it does nothing unless something has changed. */
  private update(): void {
    const state = this.state();
    const summary = JSON.stringify([{ ...state, sent: this.calls }, this.waiting]);
    if (summary === this.posted) return;
    this.posted = summary;
    this.view.post({ type: "state", state });
    this.statusBar.update(state, this.waiting > 0);
  }
}
