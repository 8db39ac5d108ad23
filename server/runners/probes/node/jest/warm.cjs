// The worker for Jest: keeps the environment of each test file alive, and runs the file in it again for each trial.
"use strict";

const vm = require("node:vm");
const { checkpoint } = require("../core/checkpoint.cjs");
const { FileRun, nameOf } = require("../core/file-run.cjs");
const { serve } = require("../core/worker.cjs");
const { fromCore } = require("./parts.cjs");

/**
 * @typedef {import("../core/file-run.cjs").Batch} Batch
 * @typedef {object} Session A test file that Jest has made ready to run.
 * @property {any} config
 * @property {any} environment
 * @property {any} runtime
 * @property {any} transformer
 * @property {string} path
 * @property {(batch?: Batch, before?: () => Promise<void>) => Promise<unknown>} once
 * @property {(listener: (event: any, state: any) => void) => void} listen
 * @typedef {{run(batch: Batch): Promise<unknown>, forget(file: string): void, release(): void}} Parked
 */

/** Each environment holds all that its file has loaded, so there are more than a few only while memory is spare. */
const [FEW_PARKED, MAX_PARKED, SPARE_BYTES] = [8, 32, 768 * 2 ** 20];
const ERROR_EVENTS = ["uncaughtException", "unhandledRejection", "rejectionHandled"];

/** @type {Map<string, () => Promise<unknown>>} Has Jest start on a file. */
const starters = new Map();
/** @type {Map<string, Parked>} The most recently used comes last. */
const parked = new Map();
/** @type {(file: Parked) => void} */
let onParked;

/** Takes over the files that Jest is about to run. */
function collectFiles() {
  const runners = fromCore("jest-runner").default.prototype;
  const { runTests } = runners;
  /** @type {(this: any, tests: {path: string}[], watcher: object) => Promise<void>} */
  runners.runTests = async function (tests, watcher) {
    const runner = new this.constructor(this._globalConfig, this._context);
    for (const test of tests) {
      starters.set(test.path, () => {
        const failure = new Promise((resolve) =>
          runner.on("test-file-failure", (/** @type {unknown[]} */ it) => resolve(it[1])),
        );
        runTests.call(runner, [test], watcher, { serial: true });
        return failure;
      });
    }
  };
  // Jest waits for the disk after each file that it transforms.
  require("node:fs").fsyncSync = () => {};
  const { compileFunction } = vm;
  /** @type {WeakMap<object, Map<unknown, {code: string, compiled: any}>>} */
  const compiled = new WeakMap();
  vm.compileFunction = (code, parameters, options) => {
    if (!options?.parsingContext) return compileFunction(code, parameters, options);
    const known = compiled.get(options.parsingContext) ?? new Map();
    compiled.set(options.parsingContext, known);
    if (known.get(options.filename)?.code !== code) {
      known.set(options.filename, { code, compiled: compileFunction(code, parameters, options) });
    }
    return known.get(options.filename).compiled;
  };
}

/**
 * Notes which modules are mocked, which outlasts `resetModules`.
 * @param {any} runtime
 */
function checkpointMocks(runtime) {
  const tables = Object.entries(runtime.mockState ?? runtime).filter(
    ([name, table]) => table instanceof Map && /explicit|factories|virtual|metadata/i.test(name),
  );
  const saved = tables.map(([, table]) => [table, [...table]]);
  return () => {
    for (const [table, entries] of saved) {
      table.clear();
      for (const [key, value] of entries) table.set(key, value);
    }
  };
}

/**
 * Circus takes a stack for each test that is declared, which costs more than running a small one.
 * @param {any} global
 * @param {() => boolean} needsStacks
 */
function spareStacks(global, needsStacks) {
  const { Error } = global;
  for (const name of ["test", "it"].filter((it) => global[it])) {
    global[name] = new Proxy(global[name], {
      apply(declare, self, args) {
        const { stackTraceLimit } = Error;
        if (!needsStacks()) Error.stackTraceLimit = undefined;
        try {
          return Reflect.apply(declare, self, args);
        } finally {
          Error.stackTraceLimit = stackTraceLimit;
        }
      },
    });
  }
}

/**
 * Has circus set itself up only once, as each time would add its handlers again.
 * @param {Session} session
 * @param {() => boolean} needsStacks
 * @returns {() => void} Puts circus and the globals back to where they were after that.
 */
function reuseCircus({ runtime, environment, listen }, needsStacks) {
  const { requireInternalModule } = runtime;
  /** @type {any} */
  let initialized;
  /** @type {(...args: unknown[]) => unknown} */
  runtime.requireInternalModule = (...args) => {
    const loaded = requireInternalModule.apply(runtime, args);
    if (!loaded?.runAndTransformResultsToJestFormat) return loaded;
    return {
      ...loaded,
      initialize: async (/** @type {object} */ options) => (initialized ??= await loaded.initialize(options)),
    };
  };
  let reset = () => {};
  listen((event, state) => {
    if (event.name !== "setup") return;
    const [before, root] = [{ ...state }, state.rootDescribeBlock];
    const emitter = /** @type {NodeJS.EventEmitter} */ (process);
    const listeners = ERROR_EVENTS.map((name) => /** @type {any[]} */ (emitter.listeners(name)));
    spareStacks(environment.global, needsStacks);
    const restoreGlobals = checkpoint([environment.global, environment.global.process.env]);
    reset = () => {
      restoreGlobals();
      Object.assign(state, before, { unhandledErrors: [] });
      Object.assign(root, { children: [], hooks: [], tests: [] });
      state.unhandledRejectionErrorByPromise?.clear();
      initialized.snapshotState.clear();
      Object.assign(environment.global[Symbol.for("$$jest-matchers-object")].state, {
        assertionCalls: 0,
        expectedAssertionsNumber: null,
        isExpectingAssertions: false,
        suppressedErrors: [],
      });
      for (const [index, name] of ERROR_EVENTS.entries()) {
        emitter.removeAllListeners(name);
        for (const listener of listeners[index]) emitter.on(name, listener);
      }
    };
  });
  return () => reset();
}

/**
 * Called in place of running a file.
 * @param {Session} session
 * @returns {Promise<never>} Ends when the environment is no longer needed.
 */
function park(session) {
  const { config, environment, runtime, transformer, once } = session;
  let isDetailed = false;
  const [restoreMocks, restoreCircus] = [checkpointMocks(runtime), reuseCircus(session, () => isDetailed)];
  const page = environment.global.document?.documentElement;
  const markup = page?.innerHTML;
  let isUsed = false;

  const reset = async () => {
    if (!isUsed) return void (isUsed = true);
    runtime.enterTestCode?.();
    environment.fakeTimersModern?.useRealTimers();
    if (config.fakeTimers?.legacyFakeTimers) environment.fakeTimers.useRealTimers();
    runtime.restoreAllMocks();
    runtime.resetModules();
    restoreMocks();
    restoreCircus();
    if (page) page.innerHTML = markup;
    for (const file of config.setupFiles) {
      const setup = runtime.unstable_shouldLoadAsEsm(file)
        ? runtime.unstable_importModule(file)
        : runtime.requireModule(file);
      await (typeof setup === "function" ? setup() : setup);
    }
  };
  /** @param {string} file */
  const forget = (file) => {
    transformer._cacheFS.delete(file);
    const transformed = transformer._cache.transformedFiles;
    for (const key of transformed.keys()) if (key.startsWith(file)) transformed.delete(key);
  };
  /** @param {Batch} batch */
  const run = (batch) => {
    isDetailed = Boolean(batch.detail);
    return once(batch, reset);
  };
  return new Promise((_, release) => {
    onParked({ run, forget, release: () => release(new Error("no longer needed")) });
  });
}

/** @type {import("../core/worker.cjs").Host["run"]} */
async function run(path, batch) {
  let file = parked.get(path);
  if (!file) {
    const ready = new Promise((resolve) => (onParked = (it) => resolve((file = it))));
    const failure = await Promise.race([ready, starters.get(path)?.()]);
    if (!file) return ((it) => it.fail(it.describe(failure)))(new FileRun(path, batch));
    if (parked.size >= (process.memoryUsage.rss() < SPARE_BYTES ? MAX_PARKED : FEW_PARKED)) {
      const [[oldest, { release }]] = parked;
      parked.delete(oldest);
      release();
    }
  }
  parked.delete(path);
  parked.set(path, file);
  await file.run(batch);
}

async function serveFiles() {
  await serve({
    files: new Map([...starters.keys()].map((path) => [nameOf(path), path])),
    changed: (texts) => parked.forEach(({ forget }) => [...texts.keys()].forEach(forget)),
    run,
  });
  process.exit(0);
}

module.exports = { collectFiles, park, serveFiles };
