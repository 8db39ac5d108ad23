// The status bar item, and the menu behind it.

import * as vscode from "vscode";
import type { Folders } from "./folders";

export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("redgreen.status", vscode.StatusBarAlignment.Left, 10);

  constructor(private readonly folders: Folders) {
    this.item.name = "redgreen";
    this.item.command = "redgreen.menu";
    this.update();
    this.item.show();
  }

  update(): void {
    const [all, problem] = [this.folders.all(), this.folders.problem];
    const total = (name: "passed" | "failed"): number => all.reduce((sum, status) => sum + status[name], 0);
    const [passed, failed, fix] = [total("passed"), total("failed"), this.folders.withFix()?.fix];
    const [activity] = all.flatMap((status) => status.activity ?? []);
    const isPaused = all.some((status) => status.paused);
    const icon = activity ? "sync~spin" : isPaused ? "debug-pause" : failed ? "error" : passed ? "pass" : "beaker";
    const counts = failed ? `${failed} failing` : passed ? `${passed} passing` : "redgreen";
    this.item.text = problem
      ? "$(warning) redgreen is off"
      : `$(${icon}) ${counts}${fix ? " $(lightbulb) fix ready" : ""}`;
    const lines = [
      `redgreen: ${passed} passing, ${failed} failing`,
      fix && `Verified fix: ${fix.title}`,
      activity ?? all.find((status) => status.note)?.note,
      isPaused && "Paused: tests run only on command",
    ];
    this.item.tooltip = problem ?? lines.filter(Boolean).join("\n");
    this.item.backgroundColor = problem ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    void vscode.commands.executeCommand("setContext", "redgreen.hasFix", Boolean(fix));
  }

  /** Offers what makes sense now. */
  async menu(): Promise<void> {
    const [all, isOn, fix] = [this.folders.all(), !this.folders.problem, this.folders.withFix()];
    const [isFailing, paused] = [all.find((status) => status.failed), all.find((status) => status.paused)];
    const running = all.find((status) => status.activity);
    const entries: [unknown, string, string, string?][] = [
      [fix, "$(diff) Preview the verified fix", "previewFix"],
      [fix, "$(check) Apply the verified fix", "apply", fix?.folder],
      [isFailing && !fix, "$(search) Find a fix", "fix", isFailing?.folder],
      [isFailing, "$(markdown) Show the evidence, to hand on", "showEvidence", isFailing?.folder],
      [isOn, "$(run-all) Run all tests", "runTests"],
      [running, "$(stop) Cancel", "cancel", running?.folder],
      [isOn && !paused, "$(debug-pause) Pause", "pause"],
      [paused, "$(debug-continue) Resume", "resume", paused?.folder],
      [true, "$(output) Show the log", "showLog"],
      [true, "$(refresh) Restart the server", "restart"],
    ];
    const items = entries.filter(([isShown]) => isShown).map(([, label, command, uri]) => ({ label, command, uri }));
    const picked = await vscode.window.showQuickPick(items, { title: "redgreen" });
    if (picked) await vscode.commands.executeCommand(`redgreen.${picked.command}`, picked.uri && { uri: picked.uri });
  }

  dispose(): void {
    this.item.dispose();
  }
}
