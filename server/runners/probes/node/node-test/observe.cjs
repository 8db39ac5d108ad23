// Follows the tests of node:test from inside their process.
//
// Its reporters hear of a test only later and cannot leave one out, so this wraps the class behind `test` instead.
"use strict";

const { createHook } = require("node:async_hooks");
const { request } = require("../core/channel.cjs");
const { skipReason } = require("../core/file-run.cjs");

/** @typedef {import("../core/file-run.cjs").Run} Run */

/** @type {WeakMap<object, {run: Run, id?: string, line?: number, isSuite: boolean, isDone?: boolean}>} */
const known = new WeakMap();
/** @type {ReturnType<typeof known.get>} What is known of the suite that is being constructed. */
let pending;

/** The root of all tests. Each test is an asynchronous resource, and the first hook brings the root into being. */
function findRoot() {
  const { beforeEach } = require("node:test");
  /** @type {any} */
  let test;
  const hook = createHook({
    init: (_id, type, _trigger, resource) => void (type === "Test" && (test = resource)),
  }).enable();
  beforeEach(() => {});
  hook.disable();
  const root = test.parentTest;
  root.hooks.beforeEach.pop();
  return root;
}

/**
 * What was thrown. A test that only holds a failed one, or was cancelled by its suite, shares that one's error.
 * @param {any} test
 * @returns {unknown}
 */
function causeOf(test) {
  const { error, parent } = test;
  const inner =
    error?.failureType === "subtestsFailed" && test.subtests.find((/** @type {any} */ it) => it.error && !it.isTodo);
  if (inner) return causeOf(inner);
  const isCancelled = error?.failureType === "cancelledByParent";
  if (isCancelled && parent?.error && parent.error.failureType !== "subtestsFailed") return causeOf(parent);
  return error?.code === "ERR_TEST_FAILURE" && "cause" in error ? error.cause : error;
}

/** @param {any} test */
function report(test) {
  const entry = known.get(test);
  if (!entry || entry.isDone) return;
  entry.isDone = true;
  const { run, id, line, isSuite } = entry;
  if (isSuite || id === undefined) {
    const isOwn = test.error && !["subtestsFailed", "cancelledByParent"].includes(test.error.failureType);
    if (isOwn && !test.isTodo) run.fail(run.describe(causeOf(test)));
    return;
  }
  if (test.isTodo || test.filtered || (test.skipped && test.passed))
    run.finish(id, { status: "skipped", line, skip_reason: skipReason(test.message, test.isTodo) });
  else if (test.passed) run.finish(id, { status: "passed", line });
  else run.finish(id, { status: "failed", line, error: run.describe(causeOf(test)) });
}

/**
 * Has `parent` stand for a file: what is declared in it is named, selected and reported.
 * @param {object} parent
 * @param {Run} run
 */
const adopt = (parent, run) => void known.set(parent, { run, isSuite: true });

/**
 * Has the next suite stand for a file.
 * @param {Run} run
 */
const adoptNext = (run) => void (pending = { run, isSuite: true });

/**
 * @param {(test: any, id: string, run: Run) => void} onStart
 * @param {() => void} [onEnd]
 */
function observe(onStart, onEnd) {
  const root = findRoot();
  const tests = Object.getPrototypeOf(root);
  const { createSubtest, run: runTest, postRun } = tests;

  /** @type {(this: any, Factory: Function, ...rest: any[]) => unknown} */
  tests.createSubtest = function (Factory, ...rest) {
    const outer = known.get(this);
    if (!outer) return createSubtest.call(this, Factory, ...rest);
    const { run } = outer;
    const options = rest.slice(0, 2).find((it) => it && typeof it === "object");
    const given = options?.name ?? rest[0];
    const title =
      (typeof given === "string" && given) || rest.find((it) => typeof it === "function")?.name || "<anonymous>";
    const isSuite = Factory.name === "Suite";
    const id = isSuite ? run.within(outer.id, title) : run.name(outer.id, title);
    // The subtests of a test are steps of its body, so they run with it unless they have had their turn.
    const isStep = !outer.isSuite && !request.skip.includes(id);
    if (!isStep && !run.needs(id)) return { root, start: async () => {} };
    const entry = { run, id, isSuite, line: isSuite ? undefined : run.lineOf(() => new Error().stack) };
    // A suite declares its tests while it is being constructed, so it must be known before that ends.
    pending = isSuite ? entry : undefined;
    const test = createSubtest.call(this, Factory, ...rest);
    pending = undefined;
    if (!known.has(test)) known.set(test, entry);
    return test;
  };

  const { runInAsyncScope } = tests;
  /** @type {(this: any, ...args: unknown[]) => unknown} */
  tests.runInAsyncScope = function (...args) {
    if (pending) known.set(this, pending);
    pending = undefined;
    return runInAsyncScope.apply(this, args);
  };

  /** @type {(this: any) => unknown} */
  tests.run = function () {
    const { run, id } = known.get(this) ?? {};
    if (run && id !== undefined) {
      if (run.isSettled(id)) [this.skipped, this.fn] = [true, () => {}];
      run.start(id);
      onStart(this, id, run);
    }
    return runTest.call(this);
  };

  /** @type {(this: any, error: unknown) => void} */
  tests.postRun = function (error) {
    if (this === root) return postRun.call(this, error);
    // The original settles the outcome and then starts the next test. The report belongs between the two.
    this.parent.processPendingSubtests = () => (report(this), tests.processPendingSubtests.call(this.parent));
    postRun.call(this, error);
    delete this.parent.processPendingSubtests;
    report(this);
    onEnd?.();
  };
  return root;
}

module.exports = { adopt, adoptNext, causeOf, observe };
