// Joins the server to the status bar, the Test Explorer, the diff preview and the commands.
//
// Invariant: every decision about tests and fixes is the server's. This only shows them.

import * as vscode from "vscode";
import { offerAgentTools } from "./agent-tools";
import { type Answer, completeAnswer } from "./answer";
import { debug } from "./debug";
import { Explorer } from "./explorer";
import { FIX_SCHEME, Folders } from "./folders";
import { Preview } from "./preview";
import { Server } from "./server";
import { StatusBar } from "./status-bar";

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const declared: { command: string }[] = context.extension.packageJSON.contributes.commands;
  const names = declared.map(({ command }) => command);
  const folders = new Folders();
  const started = (server = new Server(context, names));
  const statusBar = new StatusBar(folders);
  const preview = new Preview(folders);
  const explorer = new Explorer(started, folders);
  started.listeners.push(folders, explorer);

  const own: Record<string, (given: never) => unknown> = {
    "redgreen.debug": debug,
    "redgreen.answer": async (given?: Answer) => {
      const answer = await completeAnswer(given ?? {}, folders);
      return answer && started.execute("redgreen.answer", [answer]);
    },
    "redgreen.menu": () => statusBar.menu(),
    "redgreen.previewFix": () => preview.show(),
    "redgreen.restart": () => started.restart(),
    "redgreen.showLog": () => started.log.show(),
  };
  const forward = (name: string, given: unknown[]): Promise<boolean> => {
    // A button in an editor's title passes that editor's URI and group, which are no arguments of the server's.
    const args = given[0] instanceof vscode.Uri ? [] : given.filter(Boolean);
    return started.execute(name, args.length ? args : [implied(name, folders)]);
  };
  const register = (name: string): vscode.Disposable =>
    vscode.commands.registerCommand(name, own[name] ?? ((...args: unknown[]) => forward(name, args)));
  const update = (): void => {
    statusBar.update();
    explorer.update();
    void preview.update();
  };
  context.subscriptions.push(
    started,
    statusBar,
    explorer,
    ...[...new Set([...names, ...Object.keys(own)])].map(register),
    vscode.workspace.registerTextDocumentContentProvider(FIX_SCHEME, preview),
    folders.onDidChange(update),
    vscode.workspace.onDidChangeWorkspaceFolders(update),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("redgreen.serverPath")) await started.restart();
    }),
  );
  const modelsChanged = vscode.lm?.onDidChangeChatModels?.(() => started.refreshModels());
  if (modelsChanged) context.subscriptions.push(modelsChanged);
  offerAgentTools(context);
  await started.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}

/** What a command from the palette is about: the folder in front and, for a reproduction, the report in front. */
function implied(name: string, folders: Folders): object {
  const editor = vscode.window.activeTextEditor;
  const folder = { uri: folders.active()?.uri.toString() };
  if (name !== "redgreen.reproduce" || !editor) return folder;
  const { document, selection } = editor;
  if (!selection.isEmpty) return { ...folder, text: document.getText(selection) };
  const isProse = ["markdown", "plaintext"].includes(document.languageId);
  return isProse ? { ...folder, text: document.getText() } : folder;
}
