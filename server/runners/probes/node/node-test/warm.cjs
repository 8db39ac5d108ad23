// The worker for node:test: each trial declares a file's tests anew, in a suite that stands for the file.
"use strict";

const { checkpoint } = require("../core/checkpoint.cjs");
const { FileRun, nameOf } = require("../core/file-run.cjs");
const { catchExit, runtime } = require("../core/runtime.cjs");
const { hookCommonJs } = require("../core/native.cjs");
const { serve } = require("../core/worker.cjs");
const modules = require("../core/modules.cjs");
const { adoptNext, observe } = require("./observe.cjs");

/** @typedef {import("../core/file-run.cjs").Run} Run */

const { setImmediate, setTimeout, clearTimeout } = globalThis;

/** @param {string[]} files */
async function serveFiles(files) {
  process.env.NODE_TEST_CONTEXT = "child";
  process.argv.splice(1, Infinity, files[0]);
  // The last two flags are the worker's own, and tests can see them.
  process.execArgv.splice(-2);
  const { describe, mock } = require("node:test");
  const trackers = Object.getPrototypeOf(mock);
  // Node.js mocks modules in its own loader, which a worker's modules do not pass through.
  trackers.module &&= () => {
    throw runtime.stop("NeedsColdRun", "a worker cannot mock a module");
  };
  /** @type {NodeJS.Timeout | undefined} */
  let watchdog;
  let [current, finish] = [/** @type {Run | undefined} */ (undefined), () => {}];

  /** @type {(run: Run, id: string) => void} A test that waits for ever is not stopped by the loop guards. */
  const watch = (run, id) => {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => {
      const error = run.describe(runtime.stop("Timeout", "did not end within its time limit"));
      if (!run.running.size) run.fail(error);
      for (const running of [...run.running.keys()]) run.finish(running, { status: "failed", error });
      for (const suite of root.subtests) abort(suite);
      setImmediate(finish);
    }, run.batch?.limits(id)[0]);
  };
  /** @param {any} test */
  const abort = (test) => [test.abortController.abort(), ...test.subtests.map(abort)];

  const root = observe(
    (test, id, run) => {
      if (run === current) watch(run, id);
      // Snapshots go by these, which must not show the suite that stands for the file.
      test.getRunArgs = () => {
        const args = Object.getPrototypeOf(test).getRunArgs.call(test);
        const [fullName, filePath] = [args.ctx.fullName?.replace(/^<file> > /, ""), process.argv[1]];
        Object.defineProperty(args.ctx, "fullName", { value: fullName, configurable: true });
        if ("filePath" in args.ctx)
          Object.defineProperty(args.ctx, "filePath", { value: filePath, configurable: true });
        return args;
      };
    },
    () => {
      if (root.subtests.every((/** @type {any} */ suite) => suite.endTime !== null)) setImmediate(finish);
      else if (current && !current.running.size) watch(current, current.file);
    },
  );
  const events = Object.getOwnPropertyNames(Object.getPrototypeOf(root.reporter));
  for (const name of events) if (!/^(_|get|constructor)/.test(name)) root.reporter[name] = () => {};
  /** @type {unknown} */
  let uncaught;
  process.on("uncaughtExceptionMonitor", (error) => (uncaught = error));
  process.prependListener("unhandledRejection", (error) => (uncaught = error));
  root.diagnostic = (/** @type {string} */ text) => /^Error: /.test(text) && current?.fail(current.describe(uncaught));
  const exit = catchExit(() => true);
  await modules.start();
  hookCommonJs({ ownImports: true });
  const [restore, folder] = [checkpoint([globalThis, process.env]), process.cwd()];

  await serve({
    files: new Map(files.map((file) => [nameOf(file), file])),
    changed: modules.changed,
    async run(file, batch, deep) {
      process.argv[1] = file;
      const run = (current = new FileRun(file, batch));
      try {
        modules.forget(deep);
        const evaluate = await modules.link(file);
        await new Promise((resolve) => {
          finish = () => resolve(undefined);
          watch(run, run.file);
          adoptNext(run);
          describe("<file>", evaluate);
        });
      } catch (error) {
        run.fail(run.describe(error));
      }
      clearTimeout(watchdog);
      run.close();
      current = undefined;
      Object.assign(root, { subtests: [], pendingSubtests: [], waitingOn: 0, activeSubtests: 0 });
      root.readySubtests.clear();
      root.harness.snapshotManager?.cache.clear();
      mock.reset();
      restore();
      if (process.cwd() !== folder) process.chdir(folder);
    },
  });
  exit(0);
}

module.exports = { serveFiles };
