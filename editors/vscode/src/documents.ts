import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";

export function openDocument(uri: string): vscode.TextDocument | undefined {
  const wanted = vscode.Uri.parse(uri).toString();
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === wanted);
}

export function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

/** Waits until `done` holds, and reports whether it did within `limit` milliseconds. */
export async function until(limit: number, done: () => boolean | Promise<boolean>): Promise<boolean> {
  const deadline = Date.now() + limit;
  while (!(await done())) {
    if (Date.now() > deadline) return false;
    await sleep(40);
  }
  return true;
}

/** Knows when the user last pressed a key in an editor, so that nothing is moved from under their fingers. */
export class Typing {
  last = 0;
  private readonly watching = vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
    if (kind === vscode.TextEditorSelectionChangeKind.Keyboard) this.last = Date.now();
  });

  paused(): Promise<boolean> {
    return until(4000, () => Date.now() - this.last > 700);
  }

  dispose(): void {
    this.watching.dispose();
  }
}
