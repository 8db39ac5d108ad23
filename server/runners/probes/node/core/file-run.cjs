// One run of one test file: names its tests, says which of them are wanted, and reports how they went.
//
// Invariant: a test's id does not depend on which tests are selected.
"use strict";

const assert = require("node:assert");
const { now, plan, relative, request, send } = require("./channel.cjs");
const { drainChildren, followChildren } = require("./children.cjs");
const { holdConditions } = require("./conditions.cjs");
const { originOnDisk } = require("./maps.cjs");
const { drain, limit } = require("./runtime.cjs");
const { describeError, framesOf } = require("./values.cjs");

/**
 * @typedef {import("./runtime.cjs").Coverage} Coverage
 * @typedef {import("./values.cjs").Failure} Failure
 * @typedef {FileRun} Run
 * @typedef {{status: "passed" | "failed" | "skipped", error?: Failure, line?: number, retried?: boolean,
 *   skip_reason?: string}} Outcome
 * @typedef {object} Batch What a worker wants of one file.
 * @property {string[]} tests
 * @property {(id: string) => [number, number]} limits The milliseconds and the steps that a test, or loading, may take.
 * @property {Map<string, Outcome & {steps: number}>} outcomes
 * @property {number} [loadedAt]
 * @property {number | null} [seed] Takes the place of the seed that tests are shuffled by.
 * @property {boolean} [runsAll] Whether the tests go on after one has failed.
 * @property {boolean} [detail] Whether errors are wanted in full.
 */

const MAX_TITLE = 500;
/** Loading may have to fill a cold cache, however quick the tests are. */
const LOAD_LIMIT = Math.max(request.timeout_ms, 30_000);
const skipped = new Set(request.skip);

/** @type {(outer: string, inner: string) => boolean} */
function includes(outer, inner) {
  if (!inner.startsWith(outer)) return outer === ".";
  const rest = inner.slice(outer.length);
  return !rest || (outer.includes("::") ? /^(::|\[| > )/ : /^(::|\/)/).test(rest);
}

/**
 * A test file that the run has compiled goes by the name of its source.
 * @param {string} path
 */
function nameOf(path) {
  const sources = plan.built ? originOnDisk(path)?.files : undefined;
  return sources?.length === 1 ? sources[0] : (relative(path) ?? path);
}

/**
 * Whether any wanted test may be in this file.
 * @param {string} path
 */
function wantsFile(path) {
  const file = nameOf(path);
  if (skipped.has(file) || plan.nested.some((dir) => includes(dir, file))) return false;
  return request.tests?.some((id) => includes(id, file) || includes(file, id)) ?? true;
}

/**
 * Why a test was skipped, from the note that its runner keeps.
 * @param {unknown} note
 * @param {boolean} isTodo
 */
function skipReason(note, isTodo) {
  const parts = [isTodo && "to do", typeof note === "string" && note.slice(0, MAX_TITLE)];
  return parts.filter(Boolean).join(": ") || undefined;
}

/** @param {Coverage} coverage */
const listed = (coverage) => Object.fromEntries([...coverage].map(([file, lines]) => [file, [...lines]]));

class FileRun {
  /** @type {FileRun | undefined} The one that began last, which in a worker is the only one. */
  static latest;

  /**
   * @param {string} path
   * @param {Batch} [batch]
   * @param {typeof globalThis} [realm] The global object of the tests.
   */
  constructor(path, batch, realm = globalThis) {
    FileRun.latest = this;
    this.realm = realm;
    holdConditions(realm);
    followChildren(realm);
    this.file = nameOf(path);
    this.batch = batch;
    this.selection = (batch?.tests ?? request.tests)?.filter(
      (id) => includes(id, this.file) || includes(this.file, id),
    );
    this.isLoading = true;
    this.hasFailed = false;
    /** @type {Map<string, number>} */
    this.names = new Map();
    /** @type {Map<string, {since: number, coverage: Coverage}>} */
    this.running = new Map();
    /** @type {Map<string, object>} */
    this.held = new Map();
    /** @type {Coverage} What hooks ran between tests, on which any later test may depend. */
    this.between = new Map();
    /** @type {(() => void)[]} */
    this.inspections = [];
    this.protect("assert", assert);
    this.protect("assert.strict", assert.strict);
    this.restart(this.file);
    send({ type: "start", id: this.file });
  }

  /**
   * @param {string} id
   * @private
   */
  restart(id) {
    if (this.batch) return limit(...this.batch.limits(id));
    return limit(id === this.file ? LOAD_LIMIT : request.timeout_ms);
  }

  /**
   * The id of a suite or, before it is made unique, of a test.
   * @param {string | undefined} parent
   * @param {unknown} title
   */
  within(parent, title) {
    const text = String(title)
      .slice(0, MAX_TITLE)
      .replace(/\p{Surrogate}/gu, "\ufffd");
    return parent === undefined ? `${this.file}::${text}` : `${parent} > ${text}`;
  }

  /**
   * @param {string | undefined} parent
   * @param {unknown} title
   */
  name(parent, title) {
    const plain = this.within(parent, title);
    let [id, count] = [plain, this.names.get(plain) ?? 0];
    while (this.names.has(id)) id = `${plain} #${++count}`;
    this.names.set(id, 1).set(plain, Math.max(count, 1));
    return id;
  }

  /** @param {string} id */
  wants(id) {
    return !skipped.has(id) && (this.selection?.some((wanted) => includes(wanted, id)) ?? true);
  }

  /**
   * Whether this suite or test must run, for its own sake or for what it holds.
   * @param {string} id
   */
  needs(id) {
    return !skipped.has(id) && (this.wants(id) || Boolean(this.selection?.some((wanted) => includes(id, wanted))));
  }

  /**
   * Whether a worker has its answer without this test, as one that comes before it in the request has failed.
   * @param {string} id
   */
  isSettled(id) {
    if (!this.batch || !this.hasFailed || this.batch.runsAll) return false;
    const { tests, outcomes } = this.batch;
    const failed = tests.findIndex((test) => outcomes.get(test)?.status === "failed");
    return failed >= 0 && !tests.slice(0, failed).some((test) => includes(test, id) || includes(id, test));
  }

  /**
   * The line of this file that a stack leads through.
   * @param {() => unknown} stack
   */
  lineOf(stack) {
    return this.batch ? undefined : framesOf(stack()).findLast((frame) => frame.file === this.file)?.line;
  }

  /**
   * @param {unknown} error
   * @param {{place?: unknown, printed?: boolean}} [options]
   */
  describe(error, options) {
    return describeError(error, { ...options, brief: this.batch && !this.batch.detail });
  }

  /**
   * Reports, at the end of the file, each function of a part of the runner that has been replaced.
   * @param {string} name
   * @param {any} part
   */
  protect(name, part) {
    if (this.batch || !part) return;
    const before = Object.entries(Object.getOwnPropertyDescriptors(part));
    this.inspections.push(() => {
      for (const [key, { value }] of before) {
        const isReplaced = typeof value === "function" && Object.getOwnPropertyDescriptor(part, key)?.value !== value;
        if (isReplaced) send({ type: "tampered", text: `${name}.${key}` });
      }
    });
  }

  loaded() {
    if (!this.isLoading) return;
    this.isLoading = false;
    if (this.batch) this.batch.loadedAt = now();
    const coverage = new Map();
    drain([coverage]);
    if (coverage.size) send({ type: "load_coverage", coverage: listed(coverage) });
    send({ type: "leave", id: this.file });
    const { stopped, steps } = this.restart(this.file);
    if (stopped) this.fail(this.describe(stopped));
    if (!this.hasFailed) this.batch?.outcomes.set(this.file, { status: "passed", steps });
  }

  /**
   * Does work of the runner's own, such as a first type check, outside the limit for loading.
   * @template T
   * @param {() => T} work
   */
  untimed(work) {
    if (!this.isLoading || this.batch) return work();
    send({ type: "leave", id: this.file });
    try {
      return work();
    } finally {
      this.restart(this.file);
      send({ type: "start", id: this.file });
    }
  }

  /** @private */
  collect() {
    const targets = this.running.size ? [...this.running.values()].map((test) => test.coverage) : [this.between];
    drain(targets);
    drainChildren(targets);
  }

  /** @param {string} id */
  start(id) {
    this.loaded();
    this.collect();
    const coverage = new Map([...this.between].map(([file, lines]) => [file, new Set(lines)]));
    this.running.set(id, { since: now(), coverage });
    if (this.wants(id)) send({ type: "start", id });
    holdConditions(this.realm);
    this.restart(id);
  }

  /**
   * @param {string} id
   * @param {Outcome} outcome
   * @param {boolean} [mayRetry] A failure is then held back, as the worst of two reports would win.
   */
  finish(id, outcome, mayRetry) {
    this.collect();
    const test = this.running.get(id);
    this.running.delete(id);
    const { stopped, steps } = test ? this.restart(this.file) : { steps: 0, stopped: undefined };
    if (stopped) outcome = { ...outcome, status: "failed", error: this.describe(stopped) };
    if (!this.wants(id))
      return outcome.status === "skipped" ? undefined : send({ type: "aside", status: outcome.status });
    this.hasFailed ||= outcome.status === "failed";
    if (this.batch) return void (this.batch.outcomes.has(id) || this.batch.outcomes.set(id, { ...outcome, steps }));
    const [seconds, coverage] = test ? [(now() - test.since) / 1000, listed(test.coverage)] : [0, {}];
    const result = { type: "result", id, ...outcome, seconds, coverage };
    this.held.delete(id);
    if (outcome.status !== "failed" || !mayRetry) return send(result);
    this.held.set(id, result);
    send({ type: "leave", id });
  }

  /**
   * An error that belongs to no test.
   * @param {Failure} error
   */
  fail(error) {
    this.hasFailed = true;
    if (this.batch?.outcomes.get(this.file)?.status !== "failed") {
      this.batch?.outcomes.set(this.file, { status: "failed", error, steps: 0 });
    }
    const coverage = new Map();
    if (this.isLoading) drain([coverage]);
    if (coverage.size) send({ type: "load_coverage", coverage: listed(coverage) });
    send({ type: "result", id: this.file, status: "failed", error, coverage: listed(coverage) });
  }

  close() {
    this.loaded();
    drain([]);
    for (const result of this.held.values()) send(result);
    for (const inspect of this.inspections) inspect();
    limit(Infinity);
  }
}

module.exports = { FileRun, includes, nameOf, skipReason, wantsFile };
