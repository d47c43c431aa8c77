import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { FromView, ToView } from "./messages";

const viewId = "stoker.chatView";

/** The chat's webview. It holds no state that matters: when it is ready, it is sent everything. */
export class ChatView implements vscode.WebviewViewProvider {
  focused = false;
  private view: vscode.WebviewView | undefined;
  private ready = false;
  private revealing = false;
  private waiting = 0;
  private whenReady: ToView[] = [];
  private readonly received = new vscode.EventEmitter<FromView>();
  readonly onMessage = this.received.event;
  private readonly registered = vscode.window.registerWebviewViewProvider(viewId, this, {
    webviewOptions: { retainContextWhenHidden: true },
  });

  constructor(private readonly dist: vscode.Uri) {}

  get visible(): boolean {
    return this.revealing || (this.view?.visible ?? false);
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    view.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [this.dist] };
    view.webview.onDidReceiveMessage((message: FromView) => this.receive(message));
    view.onDidChangeVisibility(() => view.visible || this.setFocused(false));
    view.onDidDispose(() => {
      this.view = undefined;
      this.ready = false;
      this.setFocused(false);
    });
    view.webview.html = this.page(view.webview);
    this.setWaiting(this.waiting);
  }

  post(message: ToView): void {
    if (this.ready) void this.view?.webview.postMessage(message);
  }

  async reveal(): Promise<void> {
    this.revealing = true;
    await vscode.commands.executeCommand(`${viewId}.focus`, { preserveFocus: true });
    this.revealing = false;
  }

  async focus(...messages: ToView[]): Promise<void> {
    await vscode.commands.executeCommand(`${viewId}.focus`);
    this.whenReady.push(...messages, { type: "focus" });
    this.flush();
  }

  setWaiting(count: number): void {
    this.waiting = count;
    if (this.view) this.view.badge = { value: count, tooltip: count > 0 ? "Waiting for your answer" : "" };
  }

  dispose(): void {
    this.registered.dispose();
  }

  private receive(message: FromView): void {
    if (message.type === "focused") this.setFocused(message.focused);
    this.ready = true;
    this.received.fire(message);
    this.flush();
  }

  private flush(): void {
    if (!this.ready) return;
    for (const message of this.whenReady.splice(0)) this.post(message);
  }

  private setFocused(focused: boolean): void {
    this.focused = focused;
    void vscode.commands.executeCommand("setContext", "stoker.chatFocused", focused);
  }

  private page(webview: vscode.Webview): string {
    const nonce = randomUUID();
    const asset = (name: string): vscode.Uri => webview.asWebviewUri(vscode.Uri.joinPath(this.dist, name));
    const policy = [
      "default-src 'none'",
      `script-src 'nonce-${nonce}'`,
      `style-src 'nonce-${nonce}'`,
      `font-src ${webview.cspSource}`,
      "base-uri 'none'",
      "form-action 'none'",
    ];
    return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<link rel="stylesheet" nonce="${nonce}" href="${asset("chat.css")}">
</head>
<body><script nonce="${nonce}" src="${asset("chat.js")}"></script></body>
</html>`;
  }
}
