// Vitest's `runner`: the usual one, with its tasks reported and with what Vite has transformed led through the gate.
"use strict";

const vm = require("node:vm");
const { request } = require("../core/channel.cjs");
const { FileRun, skipReason } = require("../core/file-run.cjs");
const { enter } = require("../core/runtime.cjs");
const { hookCommonJs, hookModules } = require("../core/native.cjs");
const { instruments, isWorker, noteReads, prepare } = require("../core/sources.cjs");

/** @typedef {import("../core/file-run.cjs").Run} Run */

const WRAPPED = /^('use strict';\s*async \([^)]*\)\s*=>\s*\{\{)([^]*)(\n\}\})$/;
const state = /** @type {any} */ (globalThis).__vitest_worker__;
const isInContext = Boolean(state?.ctx?.pool?.startsWith("vm"));

/**
 * @param {string} code
 * @param {unknown} options
 */
function gate(code, options) {
  const [id, parts] = [/** @type {any} */ (options)?.filename, WRAPPED.exec(code)];
  if (!id || !parts) return code;
  const map = () => state?.evaluatedModules?.getModuleSourceMapById(id)?.map;
  return parts[1] + prepare(parts[2], id.replace(/\?.*/, ""), { map }) + parts[3];
}

function hookEvaluation() {
  const { runInThisContext, runInContext, Script } = vm;
  vm.runInThisContext = (code, options) => (instruments && enter(), runInThisContext(gate(code, options), options));
  vm.runInContext = (code, context, options) => {
    const gated = gate(code, options);
    if (gated !== code) enter(context);
    return runInContext(gated, context, options);
  };
  if (!isInContext) return;
  vm.Script = class extends Script {
    /** @param {[string, vm.ScriptOptions?]} args */
    constructor(...args) {
      super(gate(args[0], args[1]), args[1]);
      this.isGated = instruments && WRAPPED.test(args[0]);
    }

    /** @param {Parameters<vm.Script["runInContext"]>} args */
    runInContext(...args) {
      if (this.isGated) enter(args[0]);
      return super.runInContext(...args);
    }
  };
}

hookEvaluation();
if (!isInContext) {
  // Vitest leaves some files to Node.js, such as those that are required.
  hookCommonJs();
  if (!isWorker) noteReads();
  if (!isWorker) hookModules();
}

/** @type {WeakMap<object, string>} */
const ids = new WeakMap();

/**
 * Names the tests below a suite, and skips those that are not wanted.
 * @param {Run} run
 * @param {any} suite
 * @param {string} [id]
 * @returns {boolean} Whether any of them is wanted.
 */
function select(run, suite, id) {
  const wanted = suite.tasks.filter((/** @type {any} */ task) => {
    if (!task.tasks) ids.set(task, run.name(id, task.name));
    const inner = run.within(id, task.name);
    const isWanted = task.tasks
      ? select(run, task, inner) || (!task.tasks.length && run.wants(inner))
      : run.wants(ids.get(task) ?? "");
    if (!isWanted) task.mode = "skip";
    return isWanted;
  });
  if (run.batch) suite.tasks = wanted;
  return wanted.length > 0;
}

/**
 * @param {new (config: any) => any} Base
 * @param {any} vitest The module.
 * @param {boolean} passWithNoTests The project's own setting, by which a file or a suite without tests fails or not.
 */
function extend(Base, vitest, passWithNoTests) {
  return class Runner extends Base {
    /** @param {any} config */
    constructor(config) {
      super(config);
      this.mayBeObsolete = config.snapshotOptions.updateSnapshot !== "none" || request.tests || request.skip.length;
      config.snapshotOptions.updateSnapshot = request.writes_snapshots ? "all" : "none";
      config.passWithNoTests = passWithNoTests;
      this.ownSeed = config.sequence.seed;
      /** @type {import("../core/file-run.cjs").Batch | undefined} */
      this.batch = undefined;
      /** @type {Run | undefined} */
      this.fileRun = undefined;
      /** @type {WeakSet<object>} */
      this.reported = new WeakSet();
      /** @type {any} */
      this.latest = undefined;
    }

    /** @param {string[]} paths */
    async onBeforeCollect(paths) {
      if (isWorker && !this.batch) await require("./warm.cjs").serveFiles(this, vitest);
      await super.onBeforeCollect?.(paths);
      // Even with updates off, a file that holds an unused snapshot is written again.
      if (!request.writes_snapshots) {
        Object.assign(this.config.snapshotOptions.snapshotEnvironment ?? {}, { saveSnapshotFile: async () => {} });
      }
      this.config.sequence.seed = this.batch?.seed ?? this.ownSeed;
      this.fileRun = new FileRun(paths[0], this.batch);
      this.fileRun.protect("expect", vitest.chai?.Assertion.prototype);
    }

    /** @param {any[]} files */
    async onBeforeRunFiles(files) {
      const [run, [file]] = [/** @type {Run} */ (this.fileRun), files];
      await super.onBeforeRunFiles?.(files);
      const isEmpty = !file.tasks.length;
      if (!file.result?.errors && !select(run, file) && !isEmpty) file.mode = "skip";
      if (run.batch) this.config.passWithNoTests = true;
      if (file.result?.errors) this.reportErrors(file);
      run.loaded();
    }

    /** @param {any} test */
    async onBeforeRunTask(test) {
      const [run, id] = [/** @type {Run} */ (this.fileRun), ids.get(test) ?? ""];
      // A test that skips itself gets no call when it ends.
      if (this.latest?.result?.state === "skip") this.report(this.latest);
      this.latest = test;
      if (run.isSettled(id)) test.mode = "skip";
      if (run.batch) test.retry = 0;
      await super.onBeforeRunTask?.(test);
      if (test.mode === "run" || test.mode === "queued") run.start(id);
    }

    /** @param {any} test */
    report(test) {
      if (this.reported.has(test) || !ids.has(test)) return;
      this.reported.add(test);
      const [run, { state, errors, retryCount, note } = {}] = [/** @type {Run} */ (this.fileRun), test.result];
      const status = state === "pass" ? "passed" : state === "fail" ? "failed" : "skipped";
      const error = status === "failed" ? run.describe(errors?.[0], { printed: true }) : undefined;
      if (error && /^process\.exit unexpectedly called/.test(error.message)) error.kind = "Crash";
      run.finish(ids.get(test) ?? "", {
        status,
        error,
        line: test.location?.line,
        skip_reason: status === "skipped" ? skipReason(note, test.mode === "todo") : undefined,
        retried: status === "passed" && retryCount > 0,
      });
    }

    /** @param {any} test */
    async onAfterRunTask(test) {
      await super.onAfterRunTask?.(test);
      this.report(test);
    }

    /** @param {any} suite */
    reportErrors(suite) {
      const run = /** @type {Run} */ (this.fileRun);
      if (!this.reported.has(suite) && suite.result?.errors?.length)
        run.fail(run.describe(suite.result.errors[0], { printed: true }));
      if (suite.result?.errors?.length) this.reported.add(suite);
    }

    /** @param {any} suite */
    async onAfterRunSuite(suite) {
      const [state, count] = [suite.result?.state, suite.result?.errors?.length ?? 0];
      await super.onAfterRunSuite?.(suite);
      // With writing turned off Vitest also fails for a snapshot that no test uses, which a plain run would not.
      if (this.mayBeObsolete && suite.result?.errors?.[count]?.message.startsWith("Obsolete snapshots")) {
        Object.assign(suite.result, { state, errors: count ? suite.result.errors.slice(0, count) : undefined });
      }
    }

    /** @param {any[]} files */
    async onAfterRunFiles(files) {
      /** @param {any} task */
      const conclude = (task) =>
        task.tasks ? [this.reportErrors(task), task.tasks.forEach(conclude)] : this.report(task);
      files.forEach(conclude);
      this.fileRun?.close();
      await super.onAfterRunFiles?.(files);
    }
  };
}

module.exports = { extend };
