// Turns the events of jest-circus into a file's report, and leaves out the tests that are not wanted.
"use strict";

const { skipReason } = require("../core/file-run.cjs");
const { enter } = require("../core/runtime.cjs");
const { instruments } = require("../core/sources.cjs");

/** @typedef {import("../core/file-run.cjs").Run} Run */

/** @type {WeakMap<object, string>} */
const ids = new WeakMap();
/** @type {WeakMap<object, unknown>} What each test threw first, which circus may replace with a text. */
const thrown = new WeakMap();

/**
 * Names the tests below a block.
 * @param {Run} run
 * @param {any} block
 * @param {string} [id]
 * @returns {boolean} Whether any of them is wanted.
 */
function select(run, block, id) {
  const wanted = block.children.filter((/** @type {any} */ child) => {
    if (child.type !== "test") return select(run, child, run.within(id, child.name));
    ids.set(child, run.name(id, child.name));
    if (run.wants(ids.get(child) ?? "")) return true;
    child.mode = "skip";
    return false;
  });
  // Skipping a test takes a worker as long as running one. A cold run keeps them, or Jest finds its file empty.
  if (run.batch) block.children = wanted;
  if (!wanted.length) block.hooks = [];
  return wanted.length > 0;
}

/**
 * @param {Run} run
 * @param {any} error An error, or a pair of what was thrown and where its test or hook was declared.
 */
const describe = (run, error) =>
  Array.isArray(error) ? run.describe(error[0] ?? error[1], { place: error[1] }) : run.describe(error);

/**
 * @param {Run} run
 * @param {any} environment
 * @param {any} event
 * @param {any} state
 */
function handle(run, environment, event, state) {
  const { name, test } = event;
  const id = (test && ids.get(test)) ?? "";
  const line = () => run.lineOf(() => test.asyncError?.stack);
  if (name === "setup") {
    run.protect("expect", environment.global[Symbol.for("$$jest-matchers-object")]?.matchers);
  } else if (name === "run_start") {
    select(run, state.rootDescribeBlock);
    run.loaded();
  } else if (name === "test_start" && run.wants(id)) {
    if (instruments) enter(environment.getVmContext());
    thrown.delete(test);
    if (run.isSettled(id)) test.mode = "skip";
    if (run.batch) test.timeout = Math.min(test.timeout || state.testTimeout, Math.ceil(run.batch.limits(id)[0]));
    run.start(id);
  } else if ((name === "test_fn_failure" || name === "hook_failure") && test && !thrown.has(test)) {
    thrown.set(test, test.errors[0]);
    // Circus would format the error's stack, which a trial has no use for.
    if (run.batch && test.errors.length) test.errors[0] = {};
  } else if ((name === "test_skip" || name === "test_todo") && run.wants(id)) {
    run.finish(id, { status: "skipped", line: line(), skip_reason: skipReason(undefined, name === "test_todo") });
  } else if (name === "test_done" && !test.errors.length) {
    run.finish(id, { status: "passed", line: line(), retried: test.invocations > 1 });
  } else if (name === "test_done") {
    const mayRetry = environment.global[Symbol.for("RETRY_TIMES")] > 0 || Boolean(state.describeRetryOptions);
    run.finish(
      id,
      { status: "failed", line: line(), error: describe(run, thrown.get(test) ?? test.errors[0]) },
      mayRetry,
    );
    // Jest would go on to format the error, which takes longer than the rest of a trial.
    if (run.batch) test.errors.length = 0;
  } else if (name === "run_finish") {
    for (const error of state.unhandledErrors) run.fail(describe(run, error));
    for (const error of state.unhandledRejectionErrorByPromise?.values() ?? []) run.fail(describe(run, error));
    if (run.batch) [state.unhandledErrors.length, state.rootDescribeBlock.children] = [0, []];
  }
}

module.exports = { handle };
