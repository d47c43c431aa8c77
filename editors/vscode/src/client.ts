import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type * as vscode from "vscode";
import {
  type ClientCapabilities,
  CloseAction,
  type DynamicFeature,
  ErrorAction,
  ExecuteCommandRequest,
  type InitializeParams,
  LanguageClient,
  type StaticFeature,
} from "vscode-languageclient/node";

export const schemes: readonly string[] = ["file", "untitled"];

/** A connection to one server process. `Server` starts the next, and tells the user what went wrong. */
export class Client extends LanguageClient {
  constructor(
    child: ChildProcessWithoutNullStreams,
    log: vscode.LogOutputChannel,
    session: string | undefined,
    settings: () => object,
    opened: (document: vscode.TextDocument) => void,
  ) {
    super("stoker", "Stoker", async () => ({ reader: child.stdout, writer: child.stdin }), {
      documentSelector: schemes.map((scheme) => ({ scheme })),
      diagnosticCollectionName: "stoker",
      outputChannel: log,
      initializationOptions: { ...settings(), session },
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => ({ action: CloseAction.DoNotRestart, handled: true }),
      },
      middleware: {
        didOpen: async (document, next) => {
          await next(document);
          opened(document);
        },
        workspace: {
          configuration: ({ items }) => items.map(({ section }) => (section === "stoker" ? settings() : null)),
        },
      },
    });
  }

  /** The extension registers the commands itself, so that they exist while no server runs. */
  override registerFeature(feature: StaticFeature | DynamicFeature<unknown>): void {
    if ("registrationType" in feature && feature.registrationType.method === ExecuteCommandRequest.method) return;
    super.registerFeature(feature);
  }

  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    const capabilities: ClientCapabilities = params.capabilities;
    capabilities.experimental = { stoker: { ask: true, save: true, reload: true, lookup: true } };
  }

  /** Logs without a toast: one failure would raise three. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
