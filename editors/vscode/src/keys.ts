import * as vscode from "vscode";
import providers from "./providers.json";

/** Keeps each provider's API key in SecretStorage. */
export class Keys {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  async byProvider(): Promise<Record<string, string>> {
    const stored = await this.secrets.get("keys");
    return stored ? JSON.parse(stored) : {};
  }

  /** Asks for a provider and its key, and reports whether anything changed. */
  async edit(): Promise<boolean> {
    const keys = await this.byProvider();
    const items = providers.map((label) => ({ label, description: label in keys ? "a key is stored" : "" }));
    const provider = await vscode.window.showQuickPick(items, { title: "Whose key is it?", ignoreFocusOut: true });
    if (!provider) return false;
    const key = await vscode.window.showInputBox({
      title: `The key for ${provider.label}`,
      prompt: "It is kept in VS Code's secret storage. Leave it empty to remove the stored key.",
      password: true,
      ignoreFocusOut: true,
    });
    if (key === undefined) return false;
    await this.secrets.store("keys", JSON.stringify({ ...keys, [provider.label]: key.trim() || undefined }));
    return true;
  }
}
