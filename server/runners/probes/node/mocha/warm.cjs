// The worker for Mocha: each trial declares a file's tests anew, in a new root suite, and has a new runner run them.
"use strict";

const { createRequire } = require("node:module");
const path = require("node:path");
const { plan, relative } = require("../core/channel.cjs");
const { checkpoint } = require("../core/checkpoint.cjs");
const { FileRun, nameOf } = require("../core/file-run.cjs");
const modules = require("../core/modules.cjs");
const { hookCommonJs } = require("../core/native.cjs");
const { catchExit, runtime } = require("../core/runtime.cjs");
const { attempt } = require("../core/values.cjs");
const { serve } = require("../core/worker.cjs");
const { Observer, fileOf } = require("./events.cjs");
const { hooksOf, loadOneByOne, resetInterface } = require("./interface.cjs");

/** What Mocha's options have set on its runner. */
const RUNNER_OPTIONS = ["ignoreLeaks", "checkLeaks", "asyncOnly", "forbidPending", "_globals", "_grep", "_invert"];
const { setTimeout, clearTimeout } = globalThis;

/** @param {any} Mocha */
function install(Mocha) {
  /** @type {any} */
  let mocha;
  /** @type {string[]} The files that declare root hooks, or no tests, on which any other may depend. */
  const shared = [];
  /** @type {string[]} */
  const files = [];

  const { run: runFiles } = Mocha.prototype;
  /** @type {(this: any, ...args: unknown[]) => unknown} */
  Mocha.prototype.run = function (...args) {
    Mocha.prototype.run = runFiles;
    mocha = this;
    return runFiles.apply(this, args);
  };
  /** @type {string[]} */
  let required = [];
  loadOneByOne(Mocha, (file, root) => {
    // Old versions keep no list of what `--require` has named.
    if (!files.length) required = process.mainModule?.children.map((child) => child.filename) ?? [];
    const before = { hooks: hooksOf(root).length, tests: root.total() };
    files.push(file);
    return (failure) => {
      if (!failure && (hooksOf(root).length > before.hooks || root.total() === before.tests)) shared.push(file);
    };
  });

  const { run: runSuites } = Mocha.Runner.prototype;
  /** @type {(this: any) => unknown} */
  Mocha.Runner.prototype.run = function () {
    Mocha.Runner.prototype.run = runSuites;
    const named = [mocha.options.require ?? []].flat().flatMap(resolveRequired);
    const preloaded = [...new Set([...named, ...required])].filter((file) => relative(file));
    serveFiles(new Trials(Mocha, mocha, this, preloaded, shared), files);
    return new Promise(() => {});
  };
  return { hasBegun: () => files.length > 0, standDown() {} };
}

/** @param {string} name */
function resolveRequired(name) {
  const { resolve } = createRequire(path.join(plan.dir, "package.json"));
  return attempt(() => resolve(path.resolve(name))) ?? attempt(() => resolve(name)) ?? [];
}

class Trials {
  /**
   * @param {any} Mocha
   * @param {any} mocha
   * @param {any} runner The one that Mocha has made from its options.
   * @param {string[]} preloaded The project's files that `--require` names.
   * @param {string[]} shared
   */
  constructor(Mocha, mocha, runner, preloaded, shared) {
    this.Mocha = Mocha;
    this.mocha = mocha;
    this.root = mocha.suite;
    this.options = Object.fromEntries(RUNNER_OPTIONS.map((name) => [name, runner[name]]));
    this.preloaded = preloaded;
    this.shared = shared;
    this.pluginHooks = mocha.options.rootHooks;
  }

  /**
   * @param {string} file
   * @param {boolean} deep
   */
  async load(file, deep) {
    const { mocha } = this;
    modules.forget(deep);
    mocha.suite = Object.assign(this.root.clone(), { ctx: new this.Mocha.Context(), root: true });
    resetInterface(mocha);
    const restoreLoaders = checkpoint([require.extensions]);
    let hasOwnHooks = false;
    for (const name of this.preloaded) {
      const { mochaHooks } = (await (await modules.link(name))()) ?? {};
      if (mochaHooks) mocha.rootHooks(typeof mochaHooks === "function" ? await mochaHooks() : mochaHooks);
      hasOwnHooks ||= Boolean(mochaHooks);
    }
    if (this.pluginHooks && !hasOwnHooks) mocha.rootHooks(this.pluginHooks);
    restoreLoaders();
    for (const name of new Set([...this.shared, file])) {
      mocha.suite.emit("pre-require", globalThis, name, mocha);
      mocha.suite.emit("require", await (await modules.link(name))(), name, mocha);
      mocha.suite.emit("post-require", globalThis, name, mocha);
    }
  }

  /**
   * @param {string} file
   * @param {InstanceType<typeof FileRun>} run
   */
  async runTests(file, run) {
    const runner = new this.Mocha.Runner(this.mocha.suite);
    const globals = [...runner._globals, ...this.options._globals];
    Object.assign(runner, this.options, { _globals: globals });
    const observer = new Observer(
      runner,
      (runnable) => (fileOf(runnable) === file ? run : undefined),
      () => run,
    );
    /** @type {NodeJS.Timeout | undefined} */
    let watchdog;
    await new Promise((resolve) => {
      /** @param {string} id A test that waits for ever is not stopped by the loop guards. */
      const watch = (id) => {
        clearTimeout(watchdog);
        watchdog = setTimeout(() => {
          const error = run.describe(runtime.stop("Timeout", "did not end within its time limit"));
          if (observer.current) run.finish(observer.current.id, { status: "failed", error });
          else run.fail(error);
          runner.currentRunnable?.clearTimeout();
          resolve(runner.abort());
        }, run.batch?.limits(id)[0]);
      };
      watch(run.file);
      runner.on("test", () => watch(observer.current?.id ?? run.file)).on("test end", () => watch(run.file));
      runner.run(resolve);
    });
    clearTimeout(watchdog);
    runner.dispose?.();
    runner.removeAllListeners();
  }
}

/**
 * @param {Trials} trials
 * @param {string[]} files
 */
async function serveFiles(trials, files) {
  const exit = catchExit(() => true);
  // What a file or a finished trial still throws must not end the worker.
  process.removeAllListeners("unhandledRejection").on("uncaughtException", () => {});
  await modules.start();
  hookCommonJs({ ownImports: true });
  modules.keepTransformed();
  const [restore, folder] = [checkpoint([globalThis, process.env]), process.cwd()];
  const handlers = process.listeners("uncaughtException");
  await serve({
    files: new Map(files.map((file) => [nameOf(file), file])),
    changed: modules.changed,
    async run(file, batch, deep) {
      const run = new FileRun(file, batch);
      try {
        await trials.load(file, deep);
        run.loaded();
        await trials.runTests(file, run);
      } catch (error) {
        run.fail(run.describe(error));
      }
      run.close();
      process.removeAllListeners("uncaughtException");
      for (const handler of handlers) process.on("uncaughtException", handler);
      restore();
      if (process.cwd() !== folder) process.chdir(folder);
    },
  });
  exit(0);
}

module.exports = { install };
