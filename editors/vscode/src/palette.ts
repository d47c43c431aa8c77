import * as vscode from "vscode";
import type { Chat } from "./chat";
import { where } from "./editor";
import { pickOrType } from "./pickers";
import type { CommandInfo } from "./protocol";

/** Runs one of the server's commands. A code action brings its arguments; otherwise they say where the user is. */
export function runServerCommand(chat: Chat, id: string, given: unknown[]): Promise<void> {
  const args = given.length === 0 || given[0] instanceof vscode.Uri ? [where()] : given;
  const words = args.map((arg) => (typeof arg === "string" ? arg : ((arg as { args?: string } | null)?.args ?? "")));
  const name = id === "stoker.chat" ? "" : `/${id.slice("stoker.".length)}`;
  return chat.runCommand(id, args, [name, ...words].join(" ").trim());
}

export function runLine(chat: Chat, line: string): Promise<void> {
  return runServerCommand(chat, "stoker.chat", [{ args: line, ...where() }]);
}

/** Offers everything that the running server knows, skills and templates first, as those have no palette entry. */
export async function pickCommand(chat: Chat): Promise<void> {
  const commands = await chat.server.request<CommandInfo[]>("stoker/commands");
  const items: (vscode.QuickPickItem & { command?: CommandInfo })[] = [];
  let group: string | undefined;
  for (const command of [...commands.filter(({ id }) => !id), ...commands.filter(({ id }) => id)]) {
    if (command.group !== group) items.push({ label: command.group ?? "", kind: vscode.QuickPickItemKind.Separator });
    group = command.group;
    items.push({ label: `/${command.name}`, description: command.summary, command });
  }
  const options = { placeHolder: "Run a command, skill or template", matchOnDescription: true };
  const command = (await vscode.window.showQuickPick(items, options))?.command;
  if (!command) return;
  const name = `/${command.name}`;
  const takesArguments = !command.id || command.usage;
  const args = takesArguments
    ? await vscode.window.showInputBox({ title: name, prompt: "Arguments, if any", placeHolder: command.usage ?? "" })
    : "";
  if (args !== undefined) await runLine(chat, `${name} ${args}`.trim());
}

/** Offers what the server would complete after `start`, or whatever the user types, and runs the line. */
export async function pickArgument(chat: Chat, start: string, placeholder: string): Promise<void> {
  const { items } = await chat.complete(`${start} `);
  const known = (items ?? []).map(({ text, detail }) => ({ label: text.trim(), description: detail ?? "" }));
  const choice = await pickOrType(known, { placeholder });
  if (choice) await runLine(chat, `${start} ${choice}`);
}
