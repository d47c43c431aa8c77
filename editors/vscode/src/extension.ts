import * as vscode from "vscode";
import { Chat } from "./chat";
import { whereLabel } from "./editor";
import { Keys } from "./keys";
import { pickArgument, pickCommand, runLine, runServerCommand } from "./palette";
import { type Server, Unavailable } from "./server";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const keys = new Keys(context.secrets);
  const registered = new Set<string>();
  const register = (id: string, run: (...args: unknown[]) => unknown): void => {
    if (registered.has(id)) return;
    registered.add(id);
    context.subscriptions.push(vscode.commands.registerCommand(id, run));
  };
  // A newer server may have commands that the manifest lacks, and code actions need them.
  const offer = (ids: string[]): void => {
    for (const id of ids) register(id, (...args) => runServerCommand(chat, id, args));
  };
  const chat: Chat = new Chat(context, keys, offer);
  server = chat.server;

  for (const [name, run] of Object.entries(ownCommands(chat, keys))) {
    register(`stoker.ui.${name}`, async (...args) => {
      try {
        await run(...args);
      } catch (error) {
        if (!(error instanceof Unavailable)) throw error;
        await chat.view.reveal(); // it says what is wrong
      }
    });
  }
  const manifest: { contributes: { commands: { command: string }[] } } = context.extension.packageJSON;
  offer(manifest.contributes.commands.map(({ command }) => command));

  context.subscriptions.push(
    vscode.workspace.onDidGrantWorkspaceTrust(() => chat.server.restart()),
    vscode.workspace.onDidChangeConfiguration(({ affectsConfiguration }) => {
      if (affectsConfiguration("stoker.path")) void chat.server.restart();
      else if (affectsConfiguration("stoker")) void chat.server.settingsChanged();
    }),
  );
  void chat.server.restart();
}

export async function deactivate(): Promise<void> {
  await server?.dispose();
}

/** The commands that concern only this editor. Menus pass a URI first; lenses pass a question and a hunk. */
function ownCommands(chat: Chat, keys: Keys): Record<string, (...args: unknown[]) => unknown> {
  const question = (id: unknown): number | undefined => (typeof id === "number" ? id : undefined);
  return {
    openChat: () => chat.view.focus(),
    newChat: () => runLine(chat, "/clear").then(() => chat.view.focus()),
    pickSession: () => pickArgument(chat, "/session load", "Open an earlier chat"),
    pickCommand: () => pickCommand(chat),
    pickModel: () => pickArgument(chat, "/model", "Choose a model, or type its name"),
    pickMode: () => pickArgument(chat, "/permission", "Choose what the agent may do without a question"),
    mention: (uri) => {
      const isCurrent = !(uri instanceof vscode.Uri) || `${uri}` === `${vscode.window.activeTextEditor?.document.uri}`;
      const name = isCurrent ? whereLabel() : vscode.workspace.asRelativePath(uri, false);
      return name && chat.view.focus({ type: "draft", text: /\s/.test(name) ? `@"${name}" ` : `@${name} ` });
    },
    accept: (id) => chat.questions.decide("yes", question(id)),
    reject: (id) => chat.questions.decide("no", question(id)),
    toggleHunk: (id, hunk) => chat.questions.toggleHunk(question(id), typeof hunk === "string" ? hunk : undefined),
    setKey: async () => {
      if (!(await keys.edit())) return;
      await chat.server.restart();
      vscode.window.setStatusBarMessage("Stoker: your choice of key is stored", 30_000);
    },
    openSettings: () => vscode.commands.executeCommand("workbench.action.openSettings", "@ext:stoker.stoker"),
    restart: () => chat.server.restart(),
    showLog: () => chat.server.log.show(true),
  };
}
