// Gives the editor's own coding agent redgreen's tools, with one server for each folder.

import * as vscode from "vscode";
import { findProgram } from "./program";

/** These came with VS Code 1.101. */
const withServers = vscode as typeof vscode & {
  McpStdioServerDefinition?: new (label: string, command: string, args: string[]) => object;
  lm?: { registerMcpServerDefinitionProvider?: (id: string, provider: object) => vscode.Disposable };
};

export function offerAgentTools(context: vscode.ExtensionContext): void {
  const { McpStdioServerDefinition: Definition, lm } = withServers;
  if (!Definition || !lm?.registerMcpServerDefinitionProvider) return;
  const provider = {
    onDidChangeMcpServerDefinitions: vscode.workspace.onDidChangeWorkspaceFolders,
    provideMcpServerDefinitions: async (): Promise<object[]> => {
      const command = await findProgram(context);
      const folders = vscode.workspace.workspaceFolders ?? [];
      return folders.map(
        ({ name, uri }) =>
          new Definition(folders.length > 1 ? `redgreen ${name}` : "redgreen", command, ["mcp", uri.fsPath]),
      );
    },
  };
  context.subscriptions.push(lm.registerMcpServerDefinitionProvider("redgreen", provider));
}
