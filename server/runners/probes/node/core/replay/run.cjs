// Runs versions on inputs.
//
// The work is written as generators that yield each promise they wait for. So calls that return no promise are
// replayed without a pause, which can be done in the middle of a test's own call.
"use strict";

const { setTimeout, clearTimeout } = require("node:timers");
const { ownTime, waited } = require("../channel.cjs");
const { effects } = require("../effects.cjs");
const { limit, runtime } = require("../runtime.cjs");
const { attempt } = require("../values.cjs");
const { fingerprint, hash } = require("./digest.cjs");
const { LOADED, hooks } = require("./hooks.cjs");
const { clearTimers, isolate } = require("./isolation.cjs");
const { failure, isThenable, iterationOf, summaryOf, typeOfError } = require("./outcomes.cjs");
const { MAX_CALL, printCall, printValue } = require("./print.cjs");
const { vary } = require("./variations.cjs");
const { STOPPED, withWatchdog } = require("./watchdog.cjs");

/**
 * @typedef {import("./outcomes.cjs").Outcome} Outcome
 * @typedef {import("./recorder.cjs").Call} Call
 * @typedef {import("./variations.cjs").Input} Input
 * @typedef {{kind: string, text: string, is_source: boolean, digest: string, changed: string | null, raised: boolean}} Result
 * @typedef {{call: import("./print.cjs").Printed, isSteady: boolean, results: Map<number, Result>}} Row
 */
/**
 * @template T
 * @typedef {Generator<PromiseLike<unknown>, T, any>} Task
 */

const MAX_ITEMS = 100;
/** A call may take this many times what it took in its test. */
const SLOWER = 5;
/** The loop rounds and calls that a version may take on an input on which another has hung. */
const STEPS_AFTER_HANG = 300_000;
/** The milliseconds that all versions may take on one input, beyond two hangs, before each call is watched. */
const ROW_LIMIT = 200;
const TIMED_OUT = Symbol("timed out");

/**
 * @template T
 * @param {Task<T>} task
 * @returns {T | Promise<T>} A promise only if the task has had to wait.
 */
function perform(task) {
  const first = task.next();
  if (first.done) return first.value;
  return (async () => {
    /** @type {IteratorResult<PromiseLike<unknown>, T>} */
    let step = first;
    while (!step.done) {
      step = await Promise.resolve(step.value).then(
        (value) => task.next(value),
        (error) => task.throw(error),
      );
    }
    return step.value;
  })();
}

/**
 * @param {PromiseLike<unknown>} promise
 * @param {number} deadline
 * @returns {Task<any>}
 */
function* settle(promise, deadline) {
  for (;;) {
    let timer;
    const value = yield new Promise((resolve, reject) => {
      timer = setTimeout(resolve, Math.max(deadline - ownTime(), 1), TIMED_OUT);
      promise.then((settled) => resolve({ settled }), reject);
    });
    clearTimeout(timer);
    if (value !== TIMED_OUT) return value.settled;
    if (ownTime() >= deadline) throw runtime.stop("Timeout", "did not end within its time limit");
  }
}

/**
 * Makes a call, awaits what it promises and drains what it iterates.
 * @param {() => any} invoke
 * @param {boolean} isConstruction
 * @param {number} milliseconds
 * @returns {Task<Outcome>}
 */
function* complete(invoke, isConstruction, milliseconds) {
  /** @type {Outcome["steps"]} */
  const steps = [];
  try {
    let value = invoke();
    if (!isConstruction && isThenable(value)) {
      steps.push("await");
      value = yield* settle(value, ownTime() + milliseconds);
    }
    const iteration = isConstruction ? undefined : iterationOf(value);
    if (iteration) {
      steps.push(iteration);
      const deadline = ownTime() + milliseconds;
      const items = [];
      while (items.length < MAX_ITEMS) {
        const step = iteration === "iterate" ? value.next() : yield* settle(value.next(), deadline);
        if (step.done) break;
        items.push(step.value);
      }
      if (items.length === MAX_ITEMS) steps.push("stop early");
      value = items;
    }
    // The function may have caught the error that was to stop it.
    return runtime.stopped ? failure(runtime.stopped, steps) : { kind: "value", value, steps };
  } catch (error) {
    return failure(error, steps);
  }
}

/**
 * Puts around a call what a test would need to get at its value.
 * @param {import("./print.cjs").Printed} call
 * @param {Outcome["steps"]} steps
 */
function withSteps({ text, isSource }, steps) {
  if (steps.includes("await")) text = `await ${text}`;
  if (steps.includes("iterate")) text = `[...${text}]`;
  if (text.length > MAX_CALL) return { text: `${text.slice(0, MAX_CALL - 1)}…`, isSource: false };
  return { text, isSource: isSource && !steps.includes("iterate async") && !steps.includes("stop early") };
}

/** Runs the calls of one run of the tests. */
class Replayer {
  /**
   * @param {import("./program.cjs").Signature} signature
   * @param {Map<string, Call>} calls
   * @param {number} callLimit In milliseconds.
   */
  constructor(signature, calls, callLimit) {
    this.signature = signature;
    this.calls = calls;
    this.callLimit = callLimit;
    /** Read once for an input, as that takes longer than a small call. */
    this.waitedBefore = 0;
    this.watchesEachCall = false;
  }

  /**
   * @param {Call} call
   * @private
   */
  limitOf(call) {
    return Math.max(this.callLimit, SLOWER * (call.real?.milliseconds ?? 0));
  }

  /**
   * Does some work in isolation, and then leaves the objects of all calls as it has found them.
   * @template T
   * @param {Task<T>} work
   * @returns {Task<T>}
   */
  *isolated(work) {
    const present = [...this.calls.values()].flatMap(({ scope, snapshot }) => [scope.present(), snapshot.present()]);
    const end = isolate();
    try {
      return yield* work;
    } finally {
      end();
      for (const state of present) state.restore();
    }
  }

  /**
   * Sets the objects of an input to how they are before the call.
   * @param {Input} input
   * @returns The call and its arguments, unless that cannot be done.
   */
  arrange({ key, variation, further = [] }) {
    const call = this.calls.get(key);
    const donor = variation && "donor" in variation ? this.calls.get(variation.donor) : call;
    if (!call || !donor) return undefined;
    return attempt(() => {
      if ((donor !== call && !donor.snapshot.restore()) || !call.snapshot.restore()) return undefined;
      let args = variation ? vary(call, variation, donor) : call.args;
      for (const step of further) args = vary({ args, receiver: call.receiver }, step, undefined);
      return { call, args };
    });
  }

  /**
   * @param {Call} call
   * @param {unknown[]} args
   * @param {number} version
   * @param {number} [steps]
   * @returns {Task<Outcome | undefined>} Nothing if the call has tried to change the world outside, or had no fair try.
   * @private
   */
  *execute(call, args, version, steps) {
    const milliseconds = this.limitOf(call);
    let isInDoubt = false;
    const invoke = () => {
      if (!this.watchesEachCall) return call.invoke(version, args);
      const began = ownTime();
      const value = withWatchdog(2 * milliseconds, () => call.invoke(version, args));
      if (value !== STOPPED) return value;
      // The watchdog also counts the time spent waiting for a processor.
      isInDoubt = ownTime() - began < milliseconds;
      throw runtime.stop("Timeout", "did not end within its time limit");
    };
    effects.wasAttempted = false;
    hooks.lastThrown = undefined;
    hooks.version = version;
    limit(milliseconds, steps, this.waitedBefore);
    const outcome = yield* complete(invoke, Boolean(call.newTarget), milliseconds);
    hooks.version = undefined;
    limit(Infinity);
    clearTimers();
    return effects.wasAttempted || isInDoubt ? undefined : outcome;
  }

  /**
   * Whether the loaded code does here what it did in the test. It does not if it needs the test's mocks.
   * @param {Call} call
   * @returns {Task<boolean>}
   */
  *isFaithful(call) {
    this.waitedBefore = waited();
    call.scope.restore();
    if (!this.arrange({ key: call.key })) return false;
    const outcome = yield* this.execute(call, call.args, LOADED);
    if (!outcome) return false;
    return call.real ? attempt(() => summaryOf(outcome)) === call.real.summary : outcome.kind !== "hang";
  }

  /**
   * @param {Call} call
   * @param {unknown[]} args
   * @param {string[]} before The fingerprints of the arguments and the receiver before the call.
   * @param {Outcome} outcome
   * @returns {Result}
   * @private
   */
  describe(call, args, before, outcome) {
    const { kind, value, steps } = outcome;
    if (kind === "hang") return { kind, text: "", is_source: false, digest: hash(kind), changed: null, raised: false };
    const values = [...args, call.receiver];
    const after = values.map(fingerprint);
    const changes = [];
    for (const [index, changed] of values.entries()) {
      if (after[index] === before[index]) continue;
      const name = index === call.args.length ? "this" : (this.signature.parameters[index] ?? `argument ${index + 1}`);
      changes.push(`${name} = ${printValue(changed).text}`);
    }
    const printed = kind === "error" ? { text: typeOfError(value), isSource: false } : printValue(value);
    return {
      kind,
      text: printed.text,
      is_source: printed.isSource && !steps.includes("stop early"),
      digest: hash(`${summaryOf(outcome)} ${after}`),
      changed: changes.join(", ") || null,
      raised: kind === "error" && (Object.is(value, hooks.lastThrown) || attempt(() => value.code) === "ERR_ASSERTION"),
    };
  }

  /**
   * Runs the versions on one input.
   * @param {Input} input
   * @param {number[]} versions
   * @param {Set<string>} [seen] The inputs that have been run, to which this one is added.
   * @returns {Task<Row | undefined>} Nothing for an input that is not new, or cannot be run.
   */
  *row(input, versions, seen) {
    const arranged = this.arrange(input);
    if (!arranged) return undefined;
    const { call, args } = arranged;
    const before = [...args, call.receiver].map(fingerprint);
    const identity = hash(`${call.closure} ${before}`);
    if (seen?.has(identity)) return undefined;
    seen?.add(identity);
    const printed = printCall(this.signature, { ...call, args });
    const task = () => this.compare(input, call, versions, before, printed);
    // One watchdog for all versions is cheap. Only once it has been needed does each call get its own.
    if (!this.watchesEachCall) {
      const row = withWatchdog(2 * this.limitOf(call) + ROW_LIMIT, () => perform(task()));
      if (typeof row !== "symbol") return row instanceof Promise ? yield row : row;
      hooks.version = undefined;
      this.watchesEachCall = true;
    }
    return yield* task();
  }

  /**
   * The first version runs twice more: at once, on what it has left in the variables around it, which shows a
   * counter, and at the end, which shows the clock and what the others have left anywhere else.
   * @param {Input} input
   * @param {Call} call
   * @param {number[]} versions
   * @param {string[]} before The fingerprints of the arguments and the receiver.
   * @param {import("./print.cjs").Printed} printed
   * @returns {Task<Row | undefined>}
   * @private
   */
  *compare(input, call, versions, before, printed) {
    /** @type {Row} */
    const row = { call: printed, isSteady: true, results: new Map() };
    /** @type {number | undefined} */
    let steps;
    this.waitedBefore = waited();
    for (const [turn, version] of [versions[0], ...versions, versions[0]].entries()) {
      const earlier = row.results.get(version);
      if (earlier?.kind === "hang") continue;
      if (turn !== 1) call.scope.restore();
      const args = this.arrange(input)?.args;
      if (!args) return undefined;
      const outcome = yield* this.execute(call, args, version, steps);
      const result = outcome && attempt(() => this.describe(call, args, before, outcome));
      if (!outcome || !result) return undefined;
      if (result.kind === "hang" && (call.real?.milliseconds ?? 0) < 1) steps = STEPS_AFTER_HANG;
      if (turn === 0) row.call = withSteps(printed, outcome.steps);
      if (earlier) row.isSteady &&= earlier.digest === result.digest;
      else row.results.set(version, result);
    }
    const first = row.results.get(versions[0]);
    if (!row.call.isSource || !row.isSteady || first?.kind === "hang") return row;
    if (yield* this.isSameWithLiterals(input, versions[0], before, first?.digest)) return row;
    // An argument is a constant that the code knows by its identity, and no caller could pass a variation of that.
    return input.variation ? undefined : { ...row, call: { ...row.call, isSource: false } };
  }

  /**
   * Whether a test that spells the arguments out would get this result.
   * @param {Input} input
   * @param {number} version
   * @param {string[]} before
   * @param {string | undefined} digest
   * @returns {Task<boolean>}
   * @private
   */
  *isSameWithLiterals(input, version, before, digest) {
    const arranged = this.arrange(input);
    if (!arranged || arranged.args.every((it) => Object(it) !== it)) return Boolean(arranged);
    const args = arranged.args.map(copyOfLiteral);
    arranged.call.scope.restore();
    const outcome = yield* this.execute(arranged.call, args, version);
    return Boolean(outcome && attempt(() => this.describe(arranged.call, args, before, outcome).digest) === digest);
  }
}

/**
 * @param {any} value A primitive, or a plain array or object that holds such values.
 * @returns {unknown} In the realm of the original.
 */
function copyOfLiteral(value) {
  if (Object(value) !== value) return value;
  if (Array.isArray(value)) return value.map(copyOfLiteral);
  const entries = Object.entries(value).map(([key, inner]) => [key, copyOfLiteral(inner)]);
  return Object.setPrototypeOf(Object.fromEntries(entries), Object.getPrototypeOf(value));
}

module.exports = { Replayer, perform };
