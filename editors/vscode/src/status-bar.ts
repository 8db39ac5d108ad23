// The status bar item, and the menu behind it.

import * as vscode from "vscode";
import type { Folders } from "./folders";
import { type Fix, type State, STATES } from "./protocol";

type Count = "passed" | "failed" | "muted";

const LOOKS: Record<State, { icon: string; words: (total: (name: Count) => number) => string }> = {
  errored: { icon: "warning", words: () => "tests cannot run" },
  failing: { icon: "error", words: (total) => `${total("failed")} failing` },
  muted: { icon: "bell-slash", words: (total) => `${total("muted")} failing, muted` },
  stale: { icon: "history", words: (total) => `${total("passed")} passed, stale` },
  partial: { icon: "warning", words: (total) => `${total("passed")} passed, others cannot run` },
  passing: { icon: "pass", words: (total) => `${total("passed")} passing` },
  unknown: { icon: "beaker", words: () => "redgreen" },
};

const noun = (fix: Fix): string => (fix.revert ? "revert" : "fix");

export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("redgreen.status", vscode.StatusBarAlignment.Left, 10);

  constructor(private readonly folders: Folders) {
    this.item.name = "redgreen";
    this.item.command = "redgreen.menu";
    this.update();
    this.item.show();
  }

  update(): void {
    const all = this.folders.all();
    const problem = this.folders.problem;
    const fix = this.folders.withFix()?.fix;
    const [question] = all.flatMap((status) => status.question ?? []);
    const total = (name: Count): number => all.reduce((sum, status) => sum + status[name], 0);
    const [worst] = STATES.flatMap((state) => all.filter((status) => status.state === state));
    const [activity] = all.flatMap((status) => status.activity ?? []);
    const isPaused = all.some((status) => status.paused);

    const look = LOOKS[worst?.state ?? "unknown"];
    let icon = look.icon;
    if (isPaused) icon = "debug-pause";
    if (activity) icon = "sync~spin";
    const [update] = all.flatMap((status) => status.update ?? []);
    const ready = [update && "update", fix && noun(fix)].filter(Boolean).join(" or ");
    let offer = ready ? ` $(lightbulb) ${ready} ready` : "";
    if (question) offer += " $(question) one question";
    this.item.text = problem ? "$(warning) redgreen is off" : `$(${icon}) ${look.words(total)}${offer}`;
    const lines = [
      `redgreen: ${look.words(total)}`,
      worst?.state === "failing" && `${total("passed")} passing`,
      worst?.reason,
      update,
      fix && `Verified ${noun(fix)}: ${fix.title}`,
      all.some((status) => status.experiments) && "A failure has no confirmed fix; its hover shows experiments",
      question?.text,
      activity,
      isPaused && "Paused: tests run only on command",
    ];
    this.item.tooltip = problem ?? lines.filter(Boolean).join("\n");
    const isAlarming = problem !== undefined || worst?.state === "errored";
    this.item.backgroundColor = isAlarming ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    void vscode.commands.executeCommand("setContext", "redgreen.hasFix", Boolean(fix));
    void vscode.commands.executeCommand("setContext", "redgreen.hasRevert", Boolean(fix?.revert));
  }

  /** Offers what makes sense now. */
  async menu(): Promise<void> {
    const all = this.folders.all();
    const isOn = !this.folders.problem;
    const fix = this.folders.withFix();
    const isFailing = all.find((status) => status.failed);
    const paused = all.find((status) => status.paused);
    const running = all.find((status) => status.activity);
    const dismissing = all.find((status) => status.dismissed);
    const asking = all.find((status) => status.question);
    const outdated = all.find((status) => status.update);
    const muting = all.find((status) => status.muted);
    const errored = all.find((status) => status.state === "errored");
    const isRevert = fix?.fix?.revert;
    const entries: [unknown, string, string, string?][] = [
      [errored, "$(warning) Show why the tests cannot run", "showReport", errored?.folder],
      [fix, `$(diff) Preview the verified ${fix?.fix && noun(fix.fix)}`, "previewFix"],
      [fix && !isRevert, "$(check) Apply the verified fix", "apply", fix?.folder],
      [outdated, `$(beaker) ${outdated?.update}`, "updateExpectation", outdated?.folder],
      [isRevert, "$(discard) Revert my change", "revert", fix?.folder],
      [muting, "$(bell) Unmute all tests", "unmute", muting?.folder],
      [isFailing && !fix, "$(sparkle) Ask a model for a fix", "askModel", isFailing?.folder],
      [asking, "$(question) Answer the question", "answer", asking?.folder],
      [dismissing, "$(redo) Restore dismissed fixes", "restoreDismissed", dismissing?.folder],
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
