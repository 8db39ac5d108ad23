// Shows the fix on offer as a diff.
//
// Invariant: both sides are the texts that the proof was made on, and the diff closes when the fix is withdrawn.

import * as vscode from "vscode";
import { FIX_SCHEME, type Folders } from "./folders";

export class Preview implements vscode.TextDocumentContentProvider {
  /** By URI. Each fix gets new ones, as the editor keeps what it has once been given. */
  private readonly texts = new Map<string, string>();
  private shown: string | undefined;
  private count = 0;

  constructor(private readonly folders: Folders) {}

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.texts.get(uri.toString()) ?? "";
  }

  async show(): Promise<void> {
    const fix = this.folders.withFix()?.fix;
    if (!fix) return void vscode.window.showInformationMessage("There is no verified fix to show.");
    await this.close();
    this.shown = JSON.stringify(fix);
    for (const file of fix.files) {
      const sides = [file.before, file.after].map((text) => {
        const uri = vscode.Uri.parse(file.uri).with({ scheme: FIX_SCHEME, query: String(this.count++) });
        this.texts.set(uri.toString(), text);
        return uri;
      });
      const title = `${sides[0]?.path.split("/").at(-1)}: ${fix.title}`;
      await vscode.commands.executeCommand("vscode.diff", ...sides, title, { preview: false });
    }
  }

  async update(): Promise<void> {
    if (this.shown && !this.folders.all().some((status) => JSON.stringify(status.fix) === this.shown))
      await this.close();
  }

  private async close(): Promise<void> {
    this.shown = undefined;
    this.texts.clear();
    const isOurs = ({ input }: vscode.Tab): boolean =>
      input instanceof vscode.TabInputTextDiff && input.modified.scheme === FIX_SCHEME;
    await vscode.window.tabGroups.close(vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.filter(isOurs)));
  }
}
