// Starts the language server, starts it again after a crash, and says so when that does not help.
//
// Invariant: there is at most one server, for all of the window's folders.

import * as vscode from "vscode";
import {
  CloseAction,
  type CloseHandlerResult,
  DidChangeConfigurationNotification,
  ErrorAction,
  ExecuteCommandRequest,
  LanguageClient,
  type LanguageClientOptions,
  RevealOutputChannelOn,
  type StaticFeature,
  TextDocumentEdit,
  type WorkspaceEdit,
} from "vscode-languageclient/node";
import { choose, Models } from "./models";
import { findProgram } from "./program";
import {
  chatDropped,
  chatRequested,
  choiceRequested,
  type Status,
  statusChanged,
  type Tests,
  testsChanged,
} from "./protocol";
import { settingsFor } from "./settings";

/** This many crashes within so many milliseconds are no accident. */
const MAX_CRASHES = 3;
const CRASH_WINDOW = 180_000;

export interface Listener {
  status?(status: Status): void;
  tests?(tests: Tests): void;
  /** All that the server has said is void. With a problem, no other takes its place. */
  reset?(problem?: string): void;
}

export class Server implements vscode.Disposable {
  readonly log = vscode.window.createOutputChannel("redgreen", { log: true });
  readonly listeners: Listener[] = [];
  private readonly models = new Models();
  private client: LanguageClient | undefined;
  private crashes: number[] = [];
  private pending: Promise<void> = Promise.resolve();
  private problem: string | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly commands: string[],
  ) {}

  restart(): Promise<void> {
    return (this.pending = this.pending.then(() => this.stop()).then(() => this.start()));
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch(() => undefined);
  }

  /** Returns whether the server has taken the command. */
  async execute(command: string, args: unknown[]): Promise<boolean> {
    await this.pending;
    if (!this.client?.isRunning()) {
      void this.complain(this.problem ?? "The redgreen server is not running.");
      return false;
    }
    await this.client.sendRequest(ExecuteCommandRequest.type, { command, arguments: args });
    return true;
  }

  /** The server asks for its settings again, and gets the list with them. */
  async refreshModels(): Promise<void> {
    if ((await this.models.refresh()) && this.client?.isRunning()) {
      await this.client.sendNotification(DidChangeConfigurationNotification.type, { settings: null });
    }
  }

  dispose(): void {
    this.log.dispose();
  }

  private async start(): Promise<void> {
    this.crashes = [];
    this.reset();
    try {
      const command = await findProgram(this.context);
      const isVerbose = [vscode.LogLevel.Trace, vscode.LogLevel.Debug].includes(this.log.logLevel);
      const args = isVerbose ? ["lsp", "--verbose"] : ["lsp"];
      const client = new LanguageClient("redgreen", "redgreen", { command, args }, this.options());
      client.registerFeature(this.feature());
      client.onNotification(statusChanged, (status) => this.listeners.forEach((it) => it.status?.(status)));
      client.onNotification(testsChanged, (tests) => this.listeners.forEach((it) => it.tests?.(tests)));
      client.onRequest(chatRequested, (chat) => this.models.chat(chat));
      client.onNotification(chatDropped, ({ id }) => this.models.drop(id));
      client.onRequest(choiceRequested, choose);
      this.client = client;
      await client.start();
      void this.refreshModels();
    } catch (error) {
      this.giveUp(error instanceof Error ? error.message : String(error));
    }
  }

  private feature(): StaticFeature {
    return {
      fillClientCapabilities: (capabilities) => {
        const own = {
          redgreenStatus: true,
          redgreenTests: true,
          redgreenInput: true,
          redgreenModels: true,
          redgreenDebug: true,
        };
        capabilities.experimental = { ...capabilities.experimental, ...own };
      },
      // The extension registers the commands in its manifest itself, so that they answer while there is no server.
      preInitialize: ({ executeCommandProvider: provider }) => {
        if (provider) provider.commands = provider.commands.filter((name) => !this.commands.includes(name));
      },
      initialize: () => undefined,
      getState: () => ({ kind: "static" }),
      clear: () => undefined,
    };
  }

  private options(): LanguageClientOptions {
    return {
      // A test may read any file, and a fix may edit any.
      documentSelector: [{ scheme: "file" }],
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      synchronize: { configurationSection: "redgreen" },
      initializationFailedHandler: () => false,
      errorHandler: { error: () => ({ action: ErrorAction.Continue, handled: true }), closed: () => this.crashed() },
      middleware: {
        provideCodeActions: async (document, range, context, token, next) =>
          withPreview((await next(document, range, context, token)) ?? []),
        workspace: {
          configuration: ({ items }) =>
            items.map(({ scopeUri }) => ({ ...settingsFor(this.context, scopeUri), editorModels: this.models.list() })),
          // The server then asks, so no setting reaches it but through `settingsFor`.
          didChangeConfiguration: (_sections, next) => next(undefined),
          handleApplyEdit: (params, next) => {
            const unseen = unseenChanges(params.edit);
            if (unseen) return { applied: false, failureReason: `${unseen} has changed meanwhile` };
            return next(params, new vscode.CancellationTokenSource().token);
          },
        },
      },
    };
  }

  private crashed(): CloseHandlerResult {
    this.crashes = [...this.crashes.filter((time) => time > Date.now() - CRASH_WINDOW), Date.now()];
    if (this.crashes.length < MAX_CRASHES) {
      this.reset();
      return { action: CloseAction.Restart, message: "The server has stopped, and is started again.", handled: true };
    }
    this.giveUp(`The redgreen server has stopped ${MAX_CRASHES} times, and stays off. Its log may say why.`);
    return { action: CloseAction.DoNotRestart, handled: true };
  }

  private reset(problem?: string): void {
    this.problem = problem;
    for (const listener of this.listeners) listener.reset?.(problem);
  }

  private giveUp(problem: string): void {
    this.log.error(problem);
    this.reset(problem);
    void this.complain(problem);
  }

  private async complain(problem: string): Promise<void> {
    const remedies: Record<string, [string, ...string[]]> = {
      "Try Again": ["redgreen.restart"],
      "Show the Log": ["redgreen.showLog"],
      "Open Settings": ["workbench.action.openSettings", "redgreen.serverPath"],
    };
    const remedy = remedies[(await vscode.window.showErrorMessage(problem, ...Object.keys(remedies))) ?? ""];
    if (remedy) await vscode.commands.executeCommand(...remedy);
  }
}

/** An edit without a version is made for the text on disk. This names a file of one that has unsaved changes. */
function unseenChanges(edit: WorkspaceEdit): string | undefined {
  const unsaved = vscode.workspace.textDocuments.filter((document) => document.isDirty);
  for (const change of edit.documentChanges ?? []) {
    if (!TextDocumentEdit.is(change) || change.textDocument.version !== null) continue;
    const uri = vscode.Uri.parse(change.textDocument.uri);
    if (unsaved.some((document) => document.uri.toString() === uri.toString())) {
      return vscode.workspace.asRelativePath(uri);
    }
  }
  return undefined;
}

const PREVIEW_TITLES: Record<string, string> = {
  "redgreen.apply": "Preview the fix",
  "redgreen.revert": "Preview the revert",
};

type Action = vscode.Command | vscode.CodeAction;

/** Puts the diff right below the fix. Only this editor can show one. */
function withPreview(actions: Action[]): Action[] {
  return actions.flatMap((action): Action[] => {
    if (!(action instanceof vscode.CodeAction)) return [action];
    const title = PREVIEW_TITLES[action.command?.command ?? ""];
    if (!title) return [action];
    const preview = new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix);
    preview.command = { title: preview.title, command: "redgreen.previewFix" };
    preview.diagnostics = action.diagnostics;
    return [action, preview];
  });
}
