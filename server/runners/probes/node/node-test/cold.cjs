// Runs one test file as the main module of this process, as `node --test` does in each of its children.
"use strict";

const { request, send } = require("../core/channel.cjs");
const { FileRun } = require("../core/file-run.cjs");
const { catchExit, enter } = require("../core/runtime.cjs");
const { hookCommonJs, hookModules } = require("../core/native.cjs");
const { instruments, noteReads } = require("../core/sources.cjs");
const { adopt, causeOf, observe } = require("./observe.cjs");

/** How long a file may idle once a test has failed, which often leaves a server open. */
const LINGER = 2000;
const { setTimeout, clearTimeout } = globalThis;

/** @param {string} file */
function runFile(file) {
  process.argv.splice(1, Infinity, file);
  process.env.NODE_TEST_CONTEXT = "child";
  Error.stackTraceLimit = 50;
  send({ type: "hello" });
  const run = new FileRun(file);
  /** @type {NodeJS.Timeout | undefined} */
  let idle;
  /** @type {{error: unknown} | undefined} */
  let uncaught;
  const onStart = () => {
    clearTimeout(idle);
    if (instruments) enter();
  };
  const onEnd = () => {
    clearTimeout(idle);
    if (run.running.size) return;
    const isBusy = () => root.subtests.some((/** @type {any} */ test) => !test.finished);
    const end = () => (isBusy() ? onEnd() : root.harness.teardown(true).then(() => exit()));
    idle = setTimeout(end, run.hasFailed ? LINGER : request.timeout_ms).unref();
  };
  const root = observe(onStart, onEnd);
  const exit = catchExit(() => run.running.size > 0);
  adopt(root, run);

  /** @param {unknown} error */
  const onUncaught = (error) => {
    uncaught = { error };
    // Until it has started the runner throws such an error again, which ends the process without any event.
    if (root.harness.bootstrapComplete === false || root.harness.bootstrapPromise) exit(1);
  };
  process.prependListener("uncaughtException", onUncaught).prependListener("unhandledRejection", onUncaught);
  // This is all that the runner does about an error that it cannot charge to a test.
  root.diagnostic = (/** @type {string} */ text) =>
    uncaught && /^Error: /.test(text) && run.fail(run.describe(uncaught.error));

  process.on("exit", (code) => {
    for (const hook of root.hooks.after) if (hook.error) run.fail(run.describe(causeOf(hook)));
    const isExplained = root.subtests.some((/** @type {any} */ test) => test.finished && !test.passed && !test.isTodo);
    const isEarly = root.subtests.some((/** @type {any} */ test) => !test.finished);
    if (isEarly || (code && !isExplained && !run.hasFailed)) {
      const crash = {
        kind: "Crash",
        message: `the process exited with ${code}${isEarly ? " before its tests had run" : ""}`,
      };
      const error = uncaught ? run.describe(uncaught.error) : crash;
      for (const id of [...run.running.keys()]) run.finish(id, { status: "failed", error });
      run.fail(error);
    }
    run.close();
    const { passed, failed, cancelled } = root.harness.counters;
    send({ type: "tally", passed, failed: failed + cancelled });
    send({ type: "end" });
    process.exitCode = run.hasFailed ? 1 : 0;
  });
  noteReads();
  hookCommonJs();
  hookModules();
  require("node:module").runMain(file);
}

module.exports = { runFile };
