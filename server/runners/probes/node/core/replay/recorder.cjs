// Records the calls that tests make of one function.
//
// Invariant: the call itself goes on as it would have, and a call whose state cannot be put back is left out.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const { types } = require("node:util");
const { now, ownTime } = require("../channel.cjs");
const { FileRun, includes } = require("../file-run.cjs");
const { attempt } = require("../values.cjs");
const { fingerprint, hash } = require("./digest.cjs");
const { LOADED } = require("./hooks.cjs");
const { kindOf } = require("./objects.cjs");
const { failure, isThenable, iterationOf, summaryOf } = require("./outcomes.cjs");
const { markOf } = require("./rewrite.cjs");
const { Snapshot } = require("./snapshot.cjs");
const { interleave } = require("./variations.cjs");

/**
 * @typedef {import("./hooks.cjs").Invocation} Invocation
 * @typedef {import("./outcomes.cjs").Outcome} Outcome
 * @typedef {InstanceType<typeof Snapshot>} SavedState
 * @typedef {object} Call
 * @property {string} key Equal for calls with equal inputs, in any run of the tests.
 * @property {string} closure Tells apart the closures that one function's text makes, and the classes that it constructs.
 * @property {Set<string>} tests
 * @property {unknown} receiver
 * @property {unknown[]} args
 * @property {Function} [newTarget]
 * @property {SavedState} snapshot Of the receiver and the arguments.
 * @property {Scope} scope
 * @property {(version: number, args: unknown[]) => unknown} invoke
 * @property {{summary: string, milliseconds: number}} [real] How it ended in the test, where that could be seen.
 */

const MAX_CALLS = 48;
const MAX_CALLS_OF_TEST = 8;
/** How many calls of a test are looked at, and for how many milliseconds, as the function may be in a hot loop. */
const MAX_LOOKS = 200;
const MAX_LOOKING = 100;
/** How many values the receiver and the arguments may hold, and how many are kept of the variables around. */
const MAX_INPUT_VALUES = 20_000;
const MAX_SCOPE_VALUES = 2000;

/** The variables around a function, such as a module's cache, by which one version could affect the next. */
class Scope {
  /**
   * @param {import("./hooks.cjs").Variable[]} variables
   * @param {SavedState} [snapshot]
   */
  constructor(variables, snapshot) {
    // One that is not initialised yet cannot be read.
    this.saved = variables.flatMap((variable) => attempt(() => [{ variable, value: variable[1]() }]) ?? []);
    this.snapshot =
      snapshot ??
      Snapshot.of(
        this.saved.map(({ value }) => value),
        MAX_SCOPE_VALUES,
      );
  }

  present() {
    return new Scope(
      this.saved.map(({ variable }) => variable),
      this.snapshot.present(),
    );
  }

  restore() {
    for (const {
      variable: [, get, set],
      value,
    } of this.saved)
      if (!Object.is(get(), value)) set(value);
    this.snapshot.restore();
  }
}

/**
 * The class that a constructor belongs to, which may be a base of the one that is being constructed.
 * @param {Function} newTarget
 * @param {number} site
 */
function classOf(newTarget, site) {
  for (let at = newTarget; typeof at === "function"; at = Object.getPrototypeOf(at)) {
    if (Function.prototype.toString.call(at).includes(markOf(site))) return at;
  }
  return undefined;
}

/**
 * Whether it is what the call of a free function gets as `this`: the global object of a realm, or a module.
 * @param {any} value
 */
function isNamespace(value) {
  if (kindOf(value) === "primitive") return value === null;
  return types.isModuleNamespaceObject(value) || value.globalThis === value || Object.hasOwn(value, "__esModule");
}

class Recorder {
  /**
   * @param {import("./program.cjs").Signature} signature
   * @param {string[]} tests
   */
  constructor(signature, tests) {
    this.signature = signature;
    this.tests = tests;
    /** @type {Map<string, Call>} */
    this.calls = new Map();
    /** @type {Map<string, {calls: Set<Call>, looks: number, spent: number}>} */
    this.byTest = new Map();
    /** @type {Set<number>} The other sites that have run while modules were loading. */
    this.early = new Set();
    /** @type {AsyncLocalStorage<string>} Inside a call of the function, the test that made it. */
    this.inside = new AsyncLocalStorage();
    /** @type {((call: Call) => Promise<void> | undefined) | undefined} The test's call waits for what this returns. */
    this.onCall = undefined;
  }

  /** @param {Invocation} invocation */
  intercept(invocation) {
    const proceed = () => invocation.select(LOADED)(...invocation.args);
    const run = FileRun.latest;
    if (invocation.site !== this.signature.site) {
      if (run?.isLoading) this.early.add(invocation.site);
      return proceed();
    }
    const running = [...(run?.running.keys() ?? [])].at(-1) ?? run?.file ?? "";
    if (this.inside.getStore() === running) return proceed();
    const call = this.look(invocation, running);
    if (!call) return this.inside.run(running, proceed);
    const observed = () => this.inside.run(running, () => observe(call, proceed, invocation.self));
    return this.onCall?.(call)?.then(observed) ?? observed();
  }

  /**
   * @param {Invocation} invocation
   * @param {string} running A test, or its file for a call outside any test.
   * @returns {Call | undefined} The call, if it is a new one.
   * @private
   */
  look(invocation, running) {
    const seen = this.byTest.get(running) ?? { calls: new Set(), looks: 0, spent: 0 };
    this.byTest.set(running, seen);
    if (seen.calls.size >= MAX_CALLS_OF_TEST || ++seen.looks > MAX_LOOKS || seen.spent > MAX_LOOKING) return undefined;
    const began = now();
    const made = attempt(() => this.capture(invocation));
    seen.spent += now() - began;
    if (!made) return undefined;
    const call = this.calls.get(made.key) ?? made;
    this.calls.set(call.key, call);
    seen.calls.add(call);
    const asked = this.tests.filter((test) => includes(test, running));
    for (const test of asked.length ? asked : [running]) call.tests.add(test);
    return call === made ? call : undefined;
  }

  /**
   * @param {Invocation} invocation
   * @returns {Call | undefined}
   * @private
   */
  capture({ site, select, args, self, variables, newTarget }) {
    const owner = newTarget && classOf(newTarget, site);
    if (newTarget && !owner) return undefined;
    let receiver = this.signature.hasReceiver && !newTarget ? self() : undefined;
    if (isNamespace(receiver)) receiver = undefined;
    const data = args.filter((it) => kindOf(it) !== "function");
    const snapshot = Snapshot.of([receiver, ...data], MAX_INPUT_VALUES);
    if (!snapshot.isWhole) return undefined;
    const scope = new Scope(variables());
    const locals = scope.saved.filter(({ variable: [name] }) => this.signature.locals.has(name));
    // An outer function's variables may lead far, so only the simple ones tell its closures apart.
    const simple = locals.map(({ value }) => value).filter((value) => kindOf(value) === "primitive");
    const closure = fingerprint([newTarget, simple]);
    return {
      key: hash(closure + fingerprint([receiver, args])),
      closure,
      tests: new Set(),
      receiver,
      args,
      newTarget,
      snapshot,
      scope,
      invoke: (version, given) => (owner ? Reflect.construct(owner, given, newTarget) : select(version)(...given)),
    };
  }

  /** The calls to replay, fairly across the tests. */
  chosen() {
    const lists = [...this.byTest.values()].map(({ calls }) => [...calls]);
    return [...new Set(interleave(lists))].slice(0, MAX_CALLS);
  }
}

/**
 * Makes a test's call, and notes how it ends. An iterator is the test's to use up.
 * @param {Call} call
 * @param {() => any} proceed
 * @param {() => unknown} self
 */
function observe(call, proceed, self) {
  const began = ownTime();
  /** @param {Outcome} outcome */
  const note = (outcome) => {
    const milliseconds = outcome.kind === "hang" ? 0 : ownTime() - began;
    if (outcome.kind === "value" && iterationOf(outcome.value)) return;
    call.real = attempt(() => ({ summary: summaryOf(outcome), milliseconds }));
  };
  let value;
  try {
    value = proceed();
  } catch (error) {
    note(failure(error, []));
    throw error;
  }
  if (call.newTarget) note({ kind: "value", value: Object(value) === value ? value : attempt(self), steps: [] });
  else if (types.isPromise(value)) {
    Promise.prototype.then.call(
      value,
      (settled) => note({ kind: "value", value: settled, steps: ["await"] }),
      (error) => note(failure(error, ["await"])),
    );
  } else if (!isThenable(value)) note({ kind: "value", value, steps: [] });
  return value;
}

module.exports = { Recorder };
