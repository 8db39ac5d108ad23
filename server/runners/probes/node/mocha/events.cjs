// Turns the events of Mocha's runner into reports, and leaves out the tests that are not wanted.
//
// Mocha runs a test's `afterEach` hooks once it has called the test passed, so a report waits for what comes next.
"use strict";

const { send } = require("../core/channel.cjs");
const { skipReason } = require("../core/file-run.cjs");
const { enter } = require("../core/runtime.cjs");
const { instruments } = require("../core/sources.cjs");

/**
 * @typedef {import("../core/file-run.cjs").Run} Run
 * @typedef {import("../core/file-run.cjs").Outcome} Outcome
 * @typedef {{run: Run, id: string, line?: number, outcome?: Outcome, retried?: boolean, isDone?: boolean}} Entry
 */

/** @type {WeakMap<object, number | undefined>} The line on which each test is declared. */
const lines = new WeakMap();

class Observer {
  /**
   * @param {any} runner
   * @param {(runnable: any) => Run | undefined} runOf That of the file which has declared a test or a hook.
   * @param {() => Run} fallback Takes the errors that belong to no file.
   */
  constructor(runner, runOf, fallback) {
    this.runner = runner;
    this.runOf = runOf;
    this.fallback = fallback;
    /** @type {Map<any, Entry>} */
    this.entries = new Map();
    /** @type {Entry | undefined} */
    this.current = undefined;
    // Mocha would cut the stacks down to relative paths, and its reporters turn an error's values into text.
    runner.fullStackTrace = true;
    /** @type {Record<string, (...args: any[]) => void>} */
    const listeners = {
      start: () => this.onStart(),
      test: (test) => this.onTest(test),
      pass: (test) => this.note(test, { status: "passed" }),
      pending: (test) =>
        this.note(test, { status: "skipped", skip_reason: skipReason(undefined, !test.fn && !test.parent.pending) }),
      fail: (runnable, error) => this.onFail(runnable, error),
      hook: (hook) => void (isForEach(hook) || this.report()),
      "suite end": () => this.report(),
      end: () => this.report(),
    };
    for (const [event, listener] of Object.entries(listeners)) runner.prependListener(event, listener);
  }

  onStart() {
    this.select(this.runner.suite);
    send({ type: "collected", ids: [...this.entries.values()].map(({ id }) => id) });
  }

  /**
   * @param {any} suite
   * @returns {boolean} Whether any test below it is wanted.
   */
  select(suite) {
    suite._bail = false;
    suite.tests = suite.tests.filter((/** @type {any} */ test) => {
      const entry = this.name(test);
      const isChosen = this.runner._grep.test(test.fullTitle()) !== Boolean(this.runner._invert);
      if (!entry || !isChosen || !entry.run.wants(entry.id)) return false;
      return this.entries.set(test, entry);
    });
    suite.suites = suite.suites.filter((/** @type {any} */ inner) => this.select(inner));
    return suite.tests.length + suite.suites.length > 0;
  }

  /**
   * @param {any} test
   * @returns {Entry | undefined}
   */
  name(test) {
    const run = this.runOf(test);
    /** @type {(suite: any) => string | undefined} */
    const idOf = (suite) => (suite.parent ? run?.within(idOf(suite.parent), suite.title) : undefined);
    return run && { run, id: run.name(idOf(test.parent), test.title), line: lines.get(test) };
  }

  /** @param {any} test */
  onTest(test) {
    // A retry runs a copy of the test, and says nothing of the try before.
    if (!this.entries.has(test) && this.current && !this.current.outcome) {
      this.entries.set(test, Object.assign(this.current, { retried: true }));
      return;
    }
    this.report();
    const entry = (this.current = this.entries.get(test) ?? this.name(test));
    if (!entry) return;
    this.entries.set(test, entry);
    const { run, id } = entry;
    if (instruments) enter();
    if (run.isSettled(id)) test.pending = true;
    run.start(id);
  }

  /**
   * @param {any} test
   * @param {Outcome} outcome
   */
  note(test, outcome) {
    const entry = this.entries.get(test);
    if (!entry) return;
    if (entry !== this.current) this.report();
    if (entry.outcome?.status !== "failed") entry.outcome = outcome;
    this.current = entry;
  }

  /**
   * @param {any} runnable
   * @param {unknown} thrown
   */
  onFail(runnable, thrown) {
    const run = this.entries.get(runnable)?.run ?? this.runOf(runnable) ?? this.fallback();
    /** @type {Outcome} */
    const outcome = { status: "failed", error: run.describe(thrown) };
    const entry = this.entries.get(runnable);
    // An error can come long after its test has passed.
    if (entry && entry !== this.current) return void run.finish(entry.id, { ...outcome, line: entry.line });
    if (entry) return this.note(runnable, outcome);

    const isOfCurrent = runnable.type === "hook" && isForEach(runnable) && this.current;
    if (this.current && isOfCurrent && this.current.outcome?.status !== "failed") this.current.outcome = outcome;
    if (runnable.type === "hook") this.report();
    // After an error in a hook, Mocha runs no more of that suite's tests.
    const keptOut = [...this.entries].filter(
      ([test, { isDone }]) => !isDone && runnable.type === "hook" && isBelow(test, runnable.parent),
    );
    for (const [test] of keptOut) this.note(test, outcome);
    if (keptOut.length) this.report();
    else if (!isOfCurrent) run.fail(run.describe(thrown));
  }

  report() {
    const entry = this.current;
    this.current = undefined;
    if (!entry?.outcome || entry.isDone) return;
    entry.isDone = true;
    const { run, id, line, outcome, retried } = entry;
    run.finish(id, { ...outcome, line, retried: retried && outcome.status === "passed" });
  }
}

/** @param {any} hook */
const isForEach = (hook) => hook.parent._beforeEach.includes(hook) || hook.parent._afterEach.includes(hook);

/** @type {(inner: any, suite: any) => boolean} */
const isBelow = (inner, suite) => Boolean(inner) && (inner === suite || isBelow(inner.parent, suite));

/**
 * The file that has declared a test, a hook or the suite around it.
 * @param {any} runnable
 * @returns {string | undefined}
 */
const fileOf = (runnable) => runnable && (runnable.file ?? fileOf(runnable.parent));

/**
 * @param {any} Mocha
 * @param {() => Run | undefined} loading The run of the file that is being loaded.
 */
function noteLines(Mocha, loading) {
  const { addTest } = Mocha.Suite.prototype;
  /** @type {(this: any, test: object) => unknown} */
  Mocha.Suite.prototype.addTest = function (test) {
    lines.set(
      test,
      loading()?.lineOf(() => new Error().stack),
    );
    return addTest.call(this, test);
  };
}

module.exports = { Observer, fileOf, noteLines };
