// Starts a failing test under the user's debugger, with a breakpoint at its cause.
//
// Invariant: the breakpoint goes when the session ends, unless it was the user's own.

import * as vscode from "vscode";
import type { Debugging } from "./protocol";

export async function debug({ folder, configuration, uri, line }: Debugging): Promise<void> {
  const place = new vscode.Location(vscode.Uri.parse(uri), new vscode.Position(line - 1, 0));
  const isThere = (known: vscode.Breakpoint): boolean =>
    known instanceof vscode.SourceBreakpoint &&
    known.location.uri.toString() === place.uri.toString() &&
    known.location.range.start.line === line - 1;
  const added = vscode.debug.breakpoints.some(isThere) ? [] : [new vscode.SourceBreakpoint(place)];
  vscode.debug.addBreakpoints(added);
  const end = (): void => {
    listener.dispose();
    vscode.debug.removeBreakpoints(added);
  };
  const listener = vscode.debug.onDidTerminateDebugSession((session) => {
    if (session.configuration.name === configuration.name) end();
  });
  const root = vscode.workspace.getWorkspaceFolder(vscode.Uri.parse(folder));
  // The editor itself says which debugger is missing, and offers to install it.
  if (!(await vscode.debug.startDebugging(root, configuration))) end();
}
