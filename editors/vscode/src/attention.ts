import * as vscode from "vscode";
import { Typing } from "./documents";
import type { ChatView } from "./view";

/** How long after a command the user is still taken to be waiting for its reply. */
const patience = 5000;

/** Decides how boldly something may be shown, from what the user is doing. */
export class Attention {
  fromPalette = false;
  private actedAt = 0;
  private readonly typing = new Typing();

  constructor(private readonly view: ChatView) {}

  /** The user has just run a command, or answered one. */
  acted(fromPalette: boolean): void {
    this.fromPalette = fromPalette;
    this.actedAt = Date.now();
  }

  /** A turn has begun, and the user may turn to other work at any moment. */
  released(): void {
    this.actedAt = 0;
  }

  /** Whether the user is waiting for a command, so that its reply may take the focus. */
  expectsReply(): boolean {
    return Date.now() - this.actedAt < patience && this.typing.last < this.actedAt;
  }

  /** Where a diff can open without covering an editor that is being typed in. */
  quietColumn(): vscode.ViewColumn {
    const free = this.view.focused || this.expectsReply() || !vscode.window.activeTextEditor;
    return free ? vscode.ViewColumn.Active : vscode.ViewColumn.Beside;
  }

  /** The multi-file diff always takes the focus, so one who was in the chat is put back. */
  async keepingChatFocus(open: () => Promise<void>): Promise<void> {
    const wasInChat = this.view.focused;
    await open();
    if (wasInChat) await this.view.focus();
  }

  /** Raises a toast, unless the chat is in sight. */
  notify(message: string): void {
    if (this.view.visible) return;
    // A toast would turn [text](command:…) into a link that runs a command.
    const text = `Stoker: ${message.slice(0, 300).replaceAll("](", "] (")}`;
    void vscode.window.showInformationMessage(text, "Open Chat").then((open) => open && this.view.focus());
  }

  dispose(): void {
    this.typing.dispose();
  }
}
