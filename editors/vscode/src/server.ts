import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { homedir } from "node:os";
import * as vscode from "vscode";
import { DidChangeConfigurationNotification, ProgressType } from "vscode-languageclient/node";
import { Buffers } from "./buffers";
import { Client } from "./client";
import { messageOf } from "./format";
import type { Keys } from "./keys";
import { Lookups } from "./lookup";
import type { Problem } from "./messages";
import type { Answer, Event, Lookup, Question, Result } from "./protocol";
import { binary, serverSettings } from "./settings";

/** What the rest of the extension hears from the server. */
export interface Listener {
  started(commands: string[]): void;
  event(event: Event): void;
  ask(question: Question, withdrawn: vscode.CancellationToken): Promise<Answer>;
  problem(problem: Problem | undefined): void;
}

/** The call failed for a reason that the user has been told already. */
export class Unavailable extends Error {}

const progress = new ProgressType<{ event?: Event }>();
const crashWindow = 60_000;
const crashLimit = 3;
const restartAction = { label: "Restart", command: "stoker.ui.restart" };
const logAction = { label: "Show the Log", command: "stoker.ui.showLog" };

/** Runs `stoker lsp`, and starts it again on the same session when it dies. */
export class Server {
  readonly log = vscode.window.createOutputChannel("Stoker", { log: true });
  private readonly buffers = new Buffers();
  private readonly lookups = new Lookups();
  private connection: Promise<Client | undefined> = Promise.resolve(undefined);
  private child: ChildProcessWithoutNullStreams | undefined;
  private storedKeys: Record<string, string> = {};
  private crashes: number[] = [];

  constructor(
    private readonly state: vscode.Memento,
    private readonly keys: Keys,
    private readonly listener: Listener,
  ) {}

  async restart(): Promise<void> {
    this.connection = this.stop().then(() => this.start());
    await this.connection;
  }

  async settingsChanged(): Promise<void> {
    const client = await this.connection;
    await client?.sendNotification(DidChangeConfigurationNotification.type, {
      settings: { stoker: serverSettings(this.storedKeys) },
    });
  }

  async request<T>(method: string, params: object = {}, ...cancel: [vscode.CancellationToken] | []): Promise<T> {
    return (await this.client()).sendRequest<T>(method, params, ...cancel);
  }

  async execute(
    command: string,
    args: unknown[],
    onEvent: (event: Event) => void = () => {},
    ...cancel: [vscode.CancellationToken] | []
  ): Promise<Result> {
    const client = await this.client();
    const workDoneToken = randomUUID();
    const listening = client.onProgress(progress, workDoneToken, ({ event }) => event && this.take(event, onEvent));
    try {
      const params = { command, arguments: args, workDoneToken };
      return (await client.sendRequest<Result | null>("workspace/executeCommand", params, ...cancel)) ?? {};
    } catch (error) {
      throw client.isRunning() ? error : new Unavailable();
    } finally {
      listening.dispose();
    }
  }

  async dispose(): Promise<void> {
    await this.stop();
    this.buffers.dispose();
    this.lookups.dispose();
    this.log.dispose();
  }

  private async client(): Promise<Client> {
    const client = await this.connection;
    if (!client?.isRunning()) throw new Unavailable();
    return client;
  }

  private take(event: Event, onEvent: (event: Event) => void): void {
    if (event.kind === "status" && event.session !== this.state.get("session")) {
      void this.state.update("session", event.session);
    }
    onEvent(event);
  }

  private async start(): Promise<Client | undefined> {
    if (!vscode.workspace.isTrusted) {
      return this.fail("Stoker starts once you trust this folder.", {
        label: "Manage Workspace Trust",
        command: "workbench.trust.manage",
      });
    }
    this.storedKeys = await this.keys.byProvider();
    // Not in the project: Windows would look for the binary there first.
    const child = spawn(binary(), ["lsp"], { cwd: homedir(), windowsHide: true });
    try {
      await once(child, "spawn");
    } catch (error) {
      const cause = (error as NodeJS.ErrnoException).code === "ENOENT" ? "was not found" : `cannot run (${error})`;
      return this.fail(
        `The program "${binary()}" ${cause}. Put stoker on your PATH, or set stoker.path.`,
        { label: "Open Settings", command: "stoker.ui.openSettings" },
        { ...restartAction, label: "Try Again" },
      );
    }
    child.stderr.setEncoding("utf8").on("data", (text: string) => this.log.info(text.trimEnd()));
    const client = this.connect(child);
    try {
      await client.start();
    } catch (error) {
      child.kill();
      return this.fail(`The stoker server did not start: ${messageOf(error)}`, restartAction, logAction);
    }
    this.child = child;
    child.once("exit", (code, signal) => this.child === child && this.crashed(signal ?? `exit status ${code}`));
    this.listener.problem(undefined);
    this.listener.started(client.initializeResult?.capabilities.executeCommandProvider?.commands ?? []);
    return client;
  }

  private connect(child: ChildProcessWithoutNullStreams): Client {
    const client = new Client(
      child,
      this.log,
      this.state.get("session"),
      () => serverSettings(this.storedKeys),
      (document) => this.buffers.opened(document),
    );
    const gone = new vscode.CancellationTokenSource();
    child.once("exit", () => gone.cancel());
    this.buffers.attach(client);
    client.onNotification("stoker/event", (event: Event) => this.take(event, (event) => this.listener.event(event)));
    client.onRequest("stoker/lookup", (lookup: Lookup) => this.lookups.answer(client, lookup));
    client.onRequest("stoker/ask", (question: Question, cancelled: vscode.CancellationToken) => {
      const withdrawn = new vscode.CancellationTokenSource();
      const causes = [cancelled, gone.token].map((cause) => cause.onCancellationRequested(() => withdrawn.cancel()));
      return this.listener.ask(question, withdrawn.token).finally(() => vscode.Disposable.from(...causes).dispose());
    });
    return client;
  }

  private crashed(cause: string): void {
    this.child = undefined;
    this.crashes = [...this.crashes.filter((time) => time > Date.now() - crashWindow), Date.now()];
    if (this.crashes.length >= crashLimit) {
      this.fail(`The stoker server stopped ${crashLimit} times in a minute (${cause}).`, restartAction, logAction);
      return;
    }
    void this.restart().then(() => {
      const text = `The stoker server stopped (${cause}) and was restarted. The session goes on.`;
      if (this.child) this.listener.event({ kind: "notice", level: "warning", text });
    });
  }

  private async stop(): Promise<void> {
    const client = await this.connection;
    const child = this.child;
    this.child = undefined;
    if (!child) return;
    // The next server resumes the session, which this one must have let go.
    const exited = once(child, "exit");
    const overdue = setTimeout(() => child.kill("SIGKILL"), 3000);
    await client?.stop().catch((error) => this.log.warn(messageOf(error)));
    await exited;
    clearTimeout(overdue);
  }

  private fail(message: string, ...actions: Problem["actions"]): undefined {
    this.listener.problem({ message, actions });
    return undefined;
  }
}
