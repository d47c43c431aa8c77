import * as vscode from "vscode";
import providers from "./providers.json";

/** Keeps API keys in SecretStorage, and hands them to the server as environment variables. */
export class Keys {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  async environment(): Promise<Record<string, string>> {
    const stored = await this.secrets.get("keys");
    return stored ? JSON.parse(stored) : {};
  }

  /** Asks for a provider and its key, and reports whether anything changed. */
  async edit(): Promise<boolean> {
    const keys = await this.environment();
    const items = Object.entries(providers).map(([label, variable]) => ({
      label,
      variable,
      description: variable in keys ? `${variable}, stored` : variable,
    }));
    const provider = await vscode.window.showQuickPick(items, { title: "Whose key is it?", ignoreFocusOut: true });
    if (!provider) return false;
    const key = await vscode.window.showInputBox({
      title: `The key for ${provider.label}`,
      prompt: "It is kept in VS Code's secret storage. Leave it empty to remove the stored key.",
      password: true,
      ignoreFocusOut: true,
    });
    if (key === undefined) return false;
    await this.secrets.store("keys", JSON.stringify({ ...keys, [provider.variable]: key.trim() || undefined }));
    return true;
  }
}
