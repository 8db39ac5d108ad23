// The Test Explorer: a tree of the tests that the server knows, with their last verdicts.
//
// Invariant: it runs nothing itself. Its Run button sends `redgreen.runTests`, and results come as they do after a save.

import * as vscode from "vscode";
import { folderKey, type Folders } from "./folders";
import type { Test, Tests } from "./protocol";
import type { Listener, Server } from "./server";

interface Known {
  folder: string;
  /** What `redgreen.runTests` calls it; nothing for a whole folder. */
  id?: string;
  test?: Test;
}

export class Explorer implements Listener, vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("redgreen", "redgreen");
  private readonly known = new WeakMap<vscode.TestItem, Known>();
  /** The run that the user has started, which takes all results until it ends. */
  private asked: vscode.TestRun | undefined;
  private ticket = 0;

  constructor(
    private readonly server: Server,
    private readonly folders: Folders,
  ) {
    const run = (request: vscode.TestRunRequest, token: vscode.CancellationToken) => this.run(request, token);
    this.controller.createRunProfile("Run in redgreen's sandbox", vscode.TestRunProfileKind.Run, run, true);
    this.controller.refreshHandler = (token) => run(new vscode.TestRunRequest(), token);
  }

  tests({ folder, tests }: Tests): void {
    const uri = vscode.Uri.parse(folder);
    const key = folderKey(folder);
    if (!tests.length) return this.controller.items.delete(key);
    const root = this.item(this.controller.items, key, key.split("/").at(-1) ?? key, { folder }, uri);
    const kept = new Set([root]);
    const changed = new Array<vscode.TestItem>();
    const outdated: vscode.TestItem[] = [];
    for (const test of tests) {
      const location = vscode.Uri.parse(test.uri);
      const file = this.item(root.children, test.file, test.file || ".", { folder, id: test.file || "." }, location);
      const item = this.item(file.children, test.id, test.name ?? "(loading)", { folder, id: test.id }, location);
      const known = this.known.get(item) ?? { folder };
      const hasRunAgain = known.test?.stale && !test.stale;
      const isNews = verdict(known.test) !== verdict(test) || hasRunAgain;
      if (isNews) changed.push(item);
      if (test.stale && test.status !== "errored" && (isNews || !known.test?.stale)) outdated.push(item);
      known.test = test;
      item.description = test.muted ? "muted" : undefined;
      item.sortText = String(test.line ?? 0).padStart(7, "0");
      if (test.line) item.range = lineRange(test.line);
      kept.add(file).add(item);
    }
    prune(root, kept);
    if (changed.length) this.reportNews(changed);
    if (outdated.length && !this.asked) this.controller.invalidateTestResults(outdated);
  }

  reset(): void {
    this.controller.items.replace([]);
  }

  /** Drops the folders that have left the workspace. */
  update(): void {
    const open = new Set(vscode.workspace.workspaceFolders?.map(({ uri }) => folderKey(uri.toString())));
    for (const [key] of [...this.controller.items]) if (!open.has(key)) this.controller.items.delete(key);
  }

  dispose(): void {
    this.controller.dispose();
  }

  private item(
    siblings: vscode.TestItemCollection,
    id: string,
    label: string,
    known: Known,
    uri: vscode.Uri,
  ): vscode.TestItem {
    // An id cannot be empty.
    const existing = siblings.get(id || ".");
    if (existing) return existing;
    const item = this.controller.createTestItem(id || ".", label, uri);
    this.known.set(item, known);
    siblings.add(item);
    return item;
  }

  private reportNews(items: vscode.TestItem[]): void {
    const request = new vscode.TestRunRequest(items, undefined, undefined, false, true);
    const run = this.asked ?? this.controller.createTestRun(request, "redgreen", false);
    for (const item of items) {
      // A run cannot take back a verdict, so one that was asked for gets none from before it.
      if (run !== this.asked || !this.known.get(item)?.test?.stale) this.report(run, item);
    }
    if (run !== this.asked) run.end();
  }

  private report(run: vscode.TestRun, item: vscode.TestItem): void {
    const test = this.known.get(item)?.test;
    const milliseconds = test?.seconds ? test.seconds * 1000 : undefined;
    if (test?.status === "errored") return run.errored(item, new vscode.TestMessage(test.error ?? ""));
    const hasNotRun = run === this.asked && test?.stale;
    if (!test || test.muted || test.status === "skipped" || hasNotRun) return run.skipped(item);
    if (!test.failure) return run.passed(item, milliseconds);
    const { message, expected, actual, uri, line } = test.failure;
    const isComparison = expected !== null && actual !== null;
    const shown = isComparison ? vscode.TestMessage.diff(message, expected, actual) : new vscode.TestMessage(message);
    // A message with a place opens a peek there and repeats the diagnostic, which suits only a run that was asked for.
    if (run === this.asked) shown.location = new vscode.Location(vscode.Uri.parse(uri), lineRange(line));
    run.failed(item, shown, milliseconds);
    run.appendOutput(`${test.id}\n${message}\n\n`.replace(/\r?\n/g, "\r\n"), undefined, item);
  }

  private async run(request: vscode.TestRunRequest, token: vscode.CancellationToken): Promise<void> {
    const run = (this.asked = this.controller.createTestRun(request));
    const leavesOf = (item: vscode.TestItem): vscode.TestItem[] => {
      if (request.exclude?.includes(item)) return [];
      return item.children.size ? [...item.children].flatMap(([, child]) => leavesOf(child)) : [item];
    };
    try {
      for (const folder of vscode.workspace.workspaceFolders ?? []) {
        const uri = folder.uri.toString();
        const key = folderKey(folder.uri.toString());
        const roots = request.include ?? [...this.controller.items].map(([, item]) => item);
        const picked = roots.filter((item) => folderKey(this.known.get(item)?.folder ?? "") === key);
        if (token.isCancellationRequested || (request.include && !picked.length)) continue;
        const leaves = picked.flatMap(leavesOf);
        const ids = (request.exclude?.length ? leaves : picked).map((item) => this.known.get(item)?.id);
        for (const item of leaves) run.started(item);
        await this.runIn(folder, { uri, tests: ids.includes(undefined) ? [] : ids }, token);
        const reason = this.folders.of(folder)?.reason;
        if (reason) run.appendOutput(`${reason.replaceAll("\n", "\r\n")}\r\n`);
        // Whatever has changed has been reported already, and the rest stands as it was.
        if (!token.isCancellationRequested) for (const item of picked.flatMap(leavesOf)) this.report(run, item);
      }
    } finally {
      if (this.asked === run) this.asked = undefined;
      run.end();
    }
  }

  /** Returns once the server's job has ended. */
  private async runIn(
    folder: vscode.WorkspaceFolder,
    argument: object,
    token: vscode.CancellationToken,
  ): Promise<void> {
    const ticket = ++this.ticket;
    const subscriptions = new Array<vscode.Disposable>();
    const cancel = () => this.server.execute("redgreen.cancel", [{ uri: folder.uri.toString() }]);
    const ended = new Promise<void>((resolve) => {
      const check = (): void => {
        const status = this.folders.of(folder);
        if (!status || ((status.ticket ?? 0) >= ticket && !status.asked)) resolve();
      };
      subscriptions.push(this.folders.onDidChange(check), token.onCancellationRequested(cancel));
    });
    try {
      if (await this.server.execute("redgreen.runTests", [{ ...argument, ticket }])) await ended;
    } finally {
      vscode.Disposable.from(...subscriptions).dispose();
    }
  }
}

const lineRange = (line: number): vscode.Range => new vscode.Range(line - 1, 0, line - 1, 0);

const verdict = (test?: Test): string =>
  JSON.stringify([test?.status, test?.muted, test?.error, test?.failure?.message]);

function prune(parent: vscode.TestItem, kept: Set<vscode.TestItem>): void {
  for (const [id, child] of [...parent.children]) {
    if (kept.has(child)) prune(child, kept);
    else parent.children.delete(id);
  }
}
