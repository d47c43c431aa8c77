import * as vscode from "vscode";
import { allTabs } from "./documents";
import { verdicts } from "./format";
import { hunkIds, outcome, sides } from "./hunks";
import type { FileDiff, Question } from "./protocol";

const proposalScheme = "stoker-proposal";
const diffScheme = "stoker-diff";

/** A change that waits for an answer. Its right side always shows what accepting would give. */
export interface Proposal {
  id: number;
  question: Question;
  files: FileDiff[];
  whole: boolean;
  rejected: Set<string>;
}

/** Shows changes in VS Code's diff editor, on documents that exist only in memory. */
export class Diffs implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly lensesChanged = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  readonly onDidChangeCodeLenses = this.lensesChanged.event;
  private readonly proposals = new Map<number, Proposal>();
  private readonly texts = new Map<string, string>();
  private readonly titles = new Map<number, string>();
  private shown = 0;
  private readonly registered = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(proposalScheme, this),
    vscode.workspace.registerTextDocumentContentProvider(diffScheme, this),
    vscode.languages.registerCodeLensProvider({ scheme: proposalScheme }, this),
  );

  /** Shows a change that needs no answer. */
  async show(title: string, files: FileDiff[]): Promise<void> {
    const id = ++this.shown;
    const pairs = files.map((file, index) => {
      const pair = uris(diffScheme, id, index, file);
      const { before, after } = sides(file);
      this.texts.set(pair.before.toString(), before).set(pair.after.toString(), after);
      return pair;
    });
    await open(title, pairs, {});
  }

  add(proposal: Proposal): void {
    this.proposals.set(proposal.id, proposal);
  }

  /** Shows one file of a proposal, or all. Only a single file can be shown without taking the focus. */
  async review(
    { id, files }: Proposal,
    file: number | undefined,
    options: vscode.TextDocumentShowOptions,
  ): Promise<void> {
    const pairs = files.map((file, index) => uris(proposalScheme, id, index, file));
    const title = `Proposed change ${id}`;
    this.titles.set(id, title);
    await open(
      pairs.length > 1 && file === undefined ? title : "proposed",
      file === undefined ? pairs : pairs.slice(file, file + 1),
      options,
    );
    if (!this.proposals.has(id)) await this.close(id);
  }

  refresh({ id, files }: Proposal): void {
    for (const [index, file] of files.entries()) this.changed.fire(uris(proposalScheme, id, index, file).after);
    this.lensesChanged.fire();
  }

  async close(id: number): Promise<void> {
    this.proposals.delete(id);
    // The API does not describe a tab with several files, so that one is known by its label.
    const isOurs = ({ input, label }: vscode.Tab): boolean =>
      input instanceof vscode.TabInputTextDiff
        ? input.modified.scheme === proposalScheme && parse(input.modified).id === id
        : label.split(" (")[0] === this.titles.get(id);
    await vscode.window.tabGroups.close(allTabs().filter(isOurs), true);
  }

  /** The proposal in the active editor, with the hunk nearest to the cursor. */
  atCursor(): { id: number; hunk: string | undefined } | undefined {
    const editor = vscode.window.activeTextEditor;
    const found = editor && this.find(editor.document.uri);
    if (!editor || !found) return undefined;
    const { places } = outcome(found.file, found.proposal.rejected);
    const place = places.findLast(({ line }) => line <= editor.selection.active.line) ?? places[0];
    return { id: found.proposal.id, hunk: place?.hunk.id };
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    const found = this.find(uri);
    if (!found) return this.texts.get(uri.toString()) ?? "";
    return parse(uri).side === "before" ? (found.file.before ?? "") : outcome(found.file, found.proposal.rejected).text;
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    const found = this.find(uri);
    if (!found || parse(uri).side !== "after") return [];
    const { id, question, files, whole, rejected } = found.proposal;
    const total = hunkIds(files).length;
    const { yes, no } = verdicts(question);
    const accept = rejected.size > 0 ? `${yes} ${total - rejected.size} of ${total}` : `${yes} all`;
    return outcome(found.file, rejected).places.flatMap(({ hunk, line }) => {
      const lens = (title: string, command: string): vscode.CodeLens =>
        new vscode.CodeLens(new vscode.Range(line, 0, line, 0), {
          title: title.replace(" ", "\u00a0"),
          command,
          arguments: [id, hunk.id],
        });
      if (whole || total === 1) {
        return [
          lens(`$(check) ${total > 1 ? accept : yes}`, "stoker.ui.accept"),
          lens(`$(discard) ${no}`, "stoker.ui.reject"),
        ];
      }
      const toggle = rejected.has(hunk.id) ? "$(redo) Restore this hunk" : "$(discard) Reject this hunk";
      return [lens(toggle, "stoker.ui.toggleHunk"), lens(`$(check) ${accept}`, "stoker.ui.accept")];
    });
  }

  dispose(): void {
    this.registered.dispose();
  }

  private find(uri: vscode.Uri): { proposal: Proposal; file: FileDiff } | undefined {
    if (uri.scheme !== proposalScheme) return undefined;
    const { id, index } = parse(uri);
    const proposal = this.proposals.get(id);
    const file = proposal?.files[index];
    return proposal && file && { proposal, file };
  }
}

interface Pair {
  name: string;
  before: vscode.Uri;
  after: vscode.Uri;
}

function uris(scheme: string, id: number, index: number, { name }: FileDiff): Pair {
  const path = `/${name.replaceAll("\\", "/").replace(/^\/+/, "")}`;
  const uri = (side: string): vscode.Uri => vscode.Uri.from({ scheme, path, query: `${id}.${index}.${side}` });
  return { name, before: uri("before"), after: uri("after") };
}

function parse({ query }: vscode.Uri): { id: number; index: number; side: string | undefined } {
  const [id, index, side] = query.split(".");
  return { id: Number(id), index: Number(index), side };
}

async function open(title: string, pairs: Pair[], options: vscode.TextDocumentShowOptions): Promise<void> {
  const [first] = pairs;
  if (pairs.length > 1) {
    const resources = pairs.map(({ before, after }) => [after, before, after]);
    await vscode.commands.executeCommand("vscode.changes", title, resources);
  } else if (first) {
    const label = `${first.name.split("/").pop()} (${title})`;
    await vscode.commands.executeCommand("vscode.diff", first.before, first.after, label, {
      preview: false,
      ...options,
    });
  }
}
