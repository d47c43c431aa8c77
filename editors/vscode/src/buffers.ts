import * as vscode from "vscode";
import type { Client } from "./client";
import { allTabs, openDocument, Typing, until } from "./documents";

interface Versioned {
  uri: string;
  version: number;
}

const rewritesOnSave = [
  "editor.formatOnSave",
  "editor.codeActionsOnSave",
  "files.trimTrailingWhitespace",
  "files.insertFinalNewline",
  "files.trimFinalNewlines",
];

/** How long a busy window gets to show what a command has done. */
const settleLimit = 4000;

/** Tells the server which buffers are modified, and saves and reloads them when it asks. */
export class Buffers {
  private client: Client | undefined;
  private reported = new WeakMap<vscode.TextDocument, string>();
  private readonly typing = new Typing();
  private readonly watching = vscode.Disposable.from(
    this.typing,
    // Deferred, so that the didChange for this version goes first.
    vscode.workspace.onDidChangeTextDocument(({ document }) => setTimeout(() => this.report(document))),
    vscode.workspace.onDidSaveTextDocument((document) => setTimeout(() => this.report(document))),
  );

  attach(client: Client): void {
    this.client = client;
    this.reported = new WeakMap();
    client.onRequest("stoker/save", async ({ documents }: { documents: Versioned[] }) => {
      const saved: string[] = [];
      for (const wanted of documents) {
        if (await this.save(wanted)) saved.push(wanted.uri);
      }
      return { saved };
    });
    client.onRequest("stoker/reload", async ({ uris, discard }: { uris: string[]; discard?: string[] | null }) => {
      for (const uri of uris) await this.reload(uri, discard?.includes(uri) ?? false);
      return {};
    });
  }

  opened(document: vscode.TextDocument): void {
    this.reported.set(document, "");
    this.report(document);
  }

  dispose(): void {
    this.watching.dispose();
  }

  private report(document: vscode.TextDocument): void {
    const { isDirty: modified, encoding, version } = document;
    const state = `${modified} ${encoding}`;
    if (!this.reported.has(document) || this.reported.get(document) === state || document.isClosed) return;
    this.reported.set(document, state);
    const params = { uri: document.uri.toString(), version, modified, encoding };
    this.client?.sendNotification("stoker/buffer", params).catch(() => {}); // the next server is told afresh
  }

  private async save({ uri, version }: Versioned): Promise<boolean> {
    const document = openDocument(uri);
    if (!document || document.isUntitled || document.version !== version) return false;
    const settings = vscode.workspace.getConfiguration(undefined, document);
    const isOn = (value: unknown): boolean => value === true || Object.keys(value ?? {}).length > 0;
    if (!rewritesOnSave.some((key) => isOn(settings.get(key)))) return (await document.save()) || !document.isDirty;
    await this.runOn(document, "workbench.action.files.saveWithoutFormatting", () => document.version === version);
    return document.version === version && until(settleLimit, () => !document.isDirty);
  }

  private async reload(uri: string, discard: boolean): Promise<void> {
    const document = openDocument(uri);
    if (!document || (document.isDirty && !discard)) return;
    if (!document.isDirty) {
      // VS Code's own watcher usually gets there first, and disturbs nothing.
      const bytes = await vscode.workspace.fs.readFile(document.uri);
      const disk = await vscode.workspace.decode(bytes, { encoding: document.encoding });
      const same = (): boolean => document.getText().replaceAll("\r", "") === disk.replaceAll("\r", "");
      if (await until(1500, same)) return;
    }
    await this.runOn(document, "workbench.action.files.revert", () => discard || !document.isDirty);
  }

  /** Runs a command that knows only the active editor: brings the document forward, and puts back what was there. */
  private async runOn(document: vscode.TextDocument, command: string, stillWanted: () => boolean): Promise<void> {
    const { tabGroups } = vscode.window;
    const shows = (tab: vscode.Tab | undefined): boolean =>
      tab?.input instanceof vscode.TabInputText && tab.input.uri.toString() === document.uri.toString();
    const inFront = (): boolean => shows(tabGroups.activeTabGroup.activeTab);
    if (inFront()) {
      if (stillWanted()) await vscode.commands.executeCommand(command);
      return;
    }
    if (!(await this.typing.paused())) return;
    const { viewColumn, tabs, activeTab: previous } = tabGroups.activeTabGroup;
    const borrowed = !tabs.some(shows) && allTabs().some(shows);
    await vscode.window.showTextDocument(document, { viewColumn, preserveFocus: true, preview: false });
    if ((await until(settleLimit, inFront)) && stillWanted()) await vscode.commands.executeCommand(command);
    const extra = tabGroups.activeTabGroup.tabs.find(shows);
    if (borrowed && extra) await tabGroups.close(extra, true);
    if (previous?.input instanceof vscode.TabInputText) {
      await vscode.window.showTextDocument(previous.input.uri, { viewColumn, preserveFocus: true });
    }
  }
}
