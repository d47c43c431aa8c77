// What the chat reads from the text editors, and does to them.

import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import { schemes } from "./client";
import type { Range, Where } from "./protocol";

/** The editor that the user is working in, even while a diff or the log is in front. */
function currentEditor(): vscode.TextEditor | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  return [activeTextEditor, ...visibleTextEditors].find((editor) =>
    schemes.includes(editor?.document.uri.scheme ?? ""),
  );
}

export function where(): Where {
  const editor = currentEditor();
  if (!editor) return {};
  const { start, end } = editor.selection;
  const plain = ({ line, character }: vscode.Position): Range["start"] => ({ line, character });
  return { uri: editor.document.uri.toString(), range: { start: plain(start), end: plain(end) } };
}

/** The current file and its selected lines, as `name:3-9`. */
export function whereLabel(): string | undefined {
  const editor = currentEditor();
  if (!editor) return undefined;
  const name = vscode.workspace.asRelativePath(editor.document.uri, false);
  const { start, end, isEmpty } = editor.selection;
  const last = end.character === 0 ? end.line : end.line + 1;
  if (isEmpty) return name;
  return last > start.line + 1 ? `${name}:${start.line + 1}-${last}` : `${name}:${start.line + 1}`;
}

export async function openPlace(uri: vscode.Uri, range: Range | undefined): Promise<void> {
  const selection =
    range && new vscode.Range(range.start.line, range.start.character, range.end.line, range.end.character);
  await vscode.commands.executeCommand("vscode.open", uri, { selection });
}

/** Follows a link in the model's text: a web page, which VS Code asks about first, or `path:line:column`. */
export async function openLink(target: string): Promise<void> {
  if (/^https?:\/\//i.test(target)) {
    await vscode.env.openExternal(vscode.Uri.parse(target));
    return;
  }
  const [, path = "", line, column] = /^(.*?)(?:(?::|#L)(\d+)(?::(\d+)|-L?\d+)?)?$/s.exec(target) ?? [];
  const uri = await findFile(path);
  if (!uri) {
    vscode.window.setStatusBarMessage("Stoker: that file is not in this workspace", 4000);
    return;
  }
  const start = { line: Math.max(0, Number(line) - 1), character: Math.max(0, Number(column ?? 1) - 1) };
  await openPlace(uri, line ? { start, end: start } : undefined);
}

export async function insertAtCursor(text: string): Promise<void> {
  const editor = currentEditor();
  await editor?.edit((edit) => edit.replace(editor.selection, text));
}

async function findFile(path: string): Promise<vscode.Uri | undefined> {
  if (/^[\\/]{2}/.test(path)) return undefined; // on Windows, looking at a share would contact its host
  const folders = vscode.workspace.workspaceFolders ?? [];
  const candidates = isAbsolute(path)
    ? [vscode.Uri.file(path)]
    : folders.map(({ uri }) => vscode.Uri.joinPath(uri, path));
  for (const uri of candidates) {
    if (await vscode.workspace.fs.stat(uri).then(Boolean, () => false)) return uri;
  }
  return (await vscode.workspace.findFiles(`**/${path}`, "**/node_modules/**", 1))[0];
}
