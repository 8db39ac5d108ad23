// A cold run under Mocha. Every file is loaded, also for one test, as any of them may declare hooks or globals for all.
"use strict";

const { types } = require("node:util");
const { plan, relative, request, send } = require("../core/channel.cjs");
const { FileRun, nameOf, wantsFile } = require("../core/file-run.cjs");
const { hookCommonJs, hookModules } = require("../core/native.cjs");
const { catchExit } = require("../core/runtime.cjs");
const { noteReads } = require("../core/sources.cjs");
const { describeError } = require("../core/values.cjs");
const { Observer, fileOf, noteLines } = require("./events.cjs");
const { loadOneByOne } = require("./interface.cjs");

/** How long the process may idle after its last test, which may have left a server open. */
const LINGER = 2000;
const { setTimeout } = globalThis;

/**
 * What has kept Mocha from loading any test, such as an error in a file that `--require` names.
 */
function watchStart() {
  /** @type {unknown} */
  let thrown;
  const { error: print } = console;
  process.on("uncaughtExceptionMonitor", (error) => (thrown = error));
  console.error = (...args) => {
    thrown = args.find(types.isNativeError) ?? thrown;
    print(...args);
  };
  const report = () => {
    const error = thrown ? describeError(thrown) : undefined;
    if (!error?.frames?.length) return;
    send({ type: "hello" });
    send({ type: "result", id: relative(plan.dir) ?? ".", status: "failed", error });
    send({ type: "end" });
  };
  return { report, end: () => void (console.error = print) };
}

/** @param {any} Mocha */
function install(Mocha) {
  /** @type {Map<string | undefined, InstanceType<typeof FileRun>>} */
  const runs = new Map();
  let [hasBegun, isWaiting] = [false, false];
  /** @type {any} */
  let observer;
  const start = watchStart();
  const exit = catchExit(() => Boolean(observer?.current));
  const begin = () => {
    if (hasBegun) return;
    hasBegun = true;
    start.end();
    send({ type: "hello" });
  };

  loadOneByOne(Mocha, (file) => {
    begin();
    if (request.skip.includes(nameOf(file))) return undefined;
    const run = new FileRun(file);
    runs.set(file, run);
    return (failure) => {
      if (failure && wantsFile(file)) run.fail(run.describe(failure.error));
      run.loaded();
    };
  });
  noteLines(Mocha, () => FileRun.latest);

  const { run: runSuites } = Mocha.Runner.prototype;
  /** @type {(this: any, ...args: unknown[]) => unknown} */
  Mocha.Runner.prototype.run = function (...args) {
    // Tests may run a Mocha of their own.
    Mocha.Runner.prototype.run = runSuites;
    begin();
    /** @param {any} runnable */
    const runOf = (runnable) => [runs.get(fileOf(runnable))].find((run) => run && !isNested(run.file));
    observer = new Observer(this, runOf, () => FileRun.latest ?? new FileRun(plan.dir));
    this.on("end", () => {
      for (const run of runs.values()) run.close();
      send({ type: "tally", passed: this.stats?.passes ?? 0, failed: 0 });
      send({ type: "end" });
    });
    return runSuites.apply(this, args);
  };

  const { run: runFiles } = Mocha.prototype;
  /** @type {(this: any, done?: (failures: number) => void) => unknown} */
  Mocha.prototype.run = function (done) {
    Mocha.prototype.run = runFiles;
    return runFiles.call(this, (/** @type {number} */ failures) => {
      setTimeout(() => exit(failures ? 1 : 0), LINGER).unref();
      done?.(failures);
    });
  };

  process.on("exit", () => hasBegun || isWaiting || start.report());
  noteReads();
  hookCommonJs();
  hookModules();
  return { hasBegun: () => hasBegun, standDown: () => void (isWaiting = true) };
}

/** @param {string} file */
const isNested = (file) => plan.nested.some((dir) => file.startsWith(`${dir}/`));

module.exports = { install };
