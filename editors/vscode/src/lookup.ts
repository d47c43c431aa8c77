import * as vscode from "vscode";
import type { Client } from "./client";
import { openDocument, until } from "./documents";
import type { Lookup } from "./protocol";

/** How long other servers get to report on an edit, and how long after a report more may follow. */
const diagnosticsLimit = 2500;
const diagnosticsQuiet = 300;

/** Answers `stoker/lookup` from the editor's other language servers. */
export class Lookups {
  private readonly edited = new Map<string, number>();
  private readonly diagnosed = new Map<string, number>();
  private readonly watching = vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(({ uri }) => this.edited.set(uri.toString(), Date.now())),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length > 0) this.edited.set(document.uri.toString(), Date.now());
    }),
    vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      for (const uri of uris) this.diagnosed.set(uri.toString(), Date.now());
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      this.edited.delete(uri.toString());
      this.diagnosed.delete(uri.toString());
    }),
  );

  async answer(client: Client, lookup: Lookup): Promise<unknown> {
    const document =
      openDocument(lookup.uri) ?? (await vscode.workspace.openTextDocument(vscode.Uri.parse(lookup.uri)));
    if (document.languageId === "plaintext") return null;
    const convert = client.code2ProtocolConverter;
    const at = new vscode.Position(lookup.position?.line ?? 0, lookup.position?.character ?? 0);
    const provide = <T>(provider: string, ...args: unknown[]): Thenable<T | undefined> =>
      vscode.commands.executeCommand<T>(`vscode.execute${provider}Provider`, document.uri, at, ...args);
    switch (lookup.kind) {
      case "diagnostics":
        return convert.asDiagnostics(await this.diagnostics(document.uri));
      case "definition":
      case "references": {
        const provider = lookup.kind === "definition" ? "Definition" : "Reference";
        const found = await provide<(vscode.Location | vscode.LocationLink)[]>(provider);
        return found?.length ? found.map((place) => convert.asLocation(asLocation(place))) : null;
      }
      case "rename": {
        const edit = await provide<vscode.WorkspaceEdit>("DocumentRename", lookup.newName);
        if (!edit?.size) return null;
        const asEdit = ({ range, newText }: vscode.TextEdit): object => ({ range: convert.asRange(range), newText });
        return { changes: Object.fromEntries(edit.entries().map(([uri, edits]) => [uri, edits.map(asEdit)])) };
      }
      default:
        return null;
    }
  }

  dispose(): void {
    this.watching.dispose();
  }

  /** VS Code's diagnostics carry no version, so those that came after the last edit count as current. */
  private async diagnostics(uri: vscode.Uri): Promise<vscode.Diagnostic[]> {
    const edited = this.edited.get(uri.toString()) ?? 0;
    await until(edited + diagnosticsLimit - Date.now(), () => {
      const diagnosed = this.diagnosed.get(uri.toString()) ?? 0;
      return diagnosed > edited && Date.now() - diagnosed > diagnosticsQuiet;
    });
    return vscode.languages.getDiagnostics(uri).filter(({ source }) => source !== "stoker");
  }
}

function asLocation(place: vscode.Location | vscode.LocationLink): vscode.Location {
  return "uri" in place ? place : new vscode.Location(place.targetUri, place.targetSelectionRange ?? place.targetRange);
}
