// The latest status of each workspace folder, and which folder the user means.

import * as vscode from "vscode";
import type { Status } from "./protocol";
import type { Listener } from "./server";

export const FIX_SCHEME = "redgreen-fix";

/** One spelling for a folder's URI, whichever side has written it. */
export const folderKey = (uri: string): string => vscode.Uri.parse(uri).path.replace(/\/$/, "");

export class Folders implements Listener {
  private readonly statuses = new Map<string, Status>();
  private readonly emitter = new vscode.EventEmitter<void>();
  readonly onDidChange = this.emitter.event;
  /** Why there is no server. */
  problem: string | undefined;

  status(status: Status): void {
    this.statuses.set(folderKey(status.folder), status);
    this.emitter.fire();
  }

  reset(problem?: string): void {
    this.problem = problem;
    this.statuses.clear();
    this.emitter.fire();
  }

  of(folder: vscode.WorkspaceFolder): Status | undefined {
    return this.statuses.get(folderKey(folder.uri.toString()));
  }

  all(): Status[] {
    return (vscode.workspace.workspaceFolders ?? []).flatMap((folder) => this.of(folder) ?? []);
  }

  /** The folder of the file in front, also if that is shown as a diff. */
  active(): vscode.WorkspaceFolder | undefined {
    const uri = vscode.window.activeTextEditor?.document.uri;
    const file = uri?.scheme === FIX_SCHEME ? uri.with({ scheme: "file", query: "" }) : uri;
    return file && vscode.workspace.getWorkspaceFolder(file);
  }

  /** The fix of the folder in front, or else any. */
  withFix(): Status | undefined {
    const active = this.active();
    return [active && this.of(active), ...this.all()].find((status) => status?.fix);
  }
}
