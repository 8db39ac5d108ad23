// Jest's `testRunner`: jest-circus, with its events heard and with what Jest has transformed led through the gate.
"use strict";

const { fs, plan, relative, shuffleSeed } = require("../core/channel.cjs");
const { FileRun } = require("../core/file-run.cjs");
const { enter, runtime: probeRuntime } = require("../core/runtime.cjs");
const { instruments, isWorker, noteReads, prepare } = require("../core/sources.cjs");
const { handle } = require("./events.cjs");
const { circus, fromCore } = require("./parts.cjs");

/** @typedef {import("../core/file-run.cjs").Run} Run */

/** @type {WeakMap<object, any>} The transformer of each runtime that has loaded a module. */
const transformers = new WeakMap();
/** @type {WeakMap<object, Run>} */
const runs = new WeakMap();

const hasOwnSeed = plan.args.some((arg) => /^--seed(=|$)/.test(arg));

/** @param {any} runtime */
function attach(runtime) {
  if (transformers.has(runtime)) return;
  const transformer = runtime._scriptTransformer ?? runtime.transformCache.scriptTransformer;
  transformers.set(runtime, transformer);
  const { transform, transformAsync } = transformer;
  /** @type {(file: string, result: {code: string, sourceMapPath: string | null}) => object} */
  const gate = (file, result) => {
    const kept = result.sourceMapPath;
    const map = () => (kept && fs.existsSync(kept) ? JSON.parse(fs.readFileSync(kept, "utf8")) : undefined);
    const code = prepare(result.code, file, { map });
    if (instruments && code !== result.code) enter(runtime._environment.getVmContext());
    return { ...result, code };
  };
  /** @type {(file: string, ...rest: unknown[]) => object} */
  transformer.transform = (file, ...rest) => {
    const [run, work] = [runs.get(runtime), () => gate(file, transform.call(transformer, file, ...rest))];
    return run && relative(file) ? run.untimed(work) : work();
  };
  /** @type {(file: string, ...rest: unknown[]) => Promise<object>} */
  transformer.transformAsync = async (file, ...rest) =>
    gate(file, await transformAsync.call(transformer, file, ...rest));
}

// Setup files are loaded before the test runner is called, so a runtime is met at its first module.
const runtimes = fromCore("jest-runtime").default.prototype;
for (const method of ["requireModule", "unstable_importModule"]) {
  const load = runtimes[method];
  /** @type {(this: object, ...args: unknown[]) => unknown} */
  runtimes[method] = function (...args) {
    attach(this);
    return load.apply(this, args);
  };
}
// Tests can see the flags of their process, and pass them on.
process.execArgv = process.execArgv.filter((flag) => flag !== `--require=${__filename}`);
const runCircus = circus();
if (isWorker) require("./warm.cjs").collectFiles();
else noteReads();

/** @type {(globalConfig: any, config: any, environment: any, runtime: any, path: string, ...rest: unknown[]) => Promise<unknown>} */
module.exports = async (globalConfig, config, environment, runtime, path, ...rest) => {
  attach(runtime);
  /** @type {Run} */
  let run;
  /** @type {((event: any, state: any) => void) | undefined} */
  let listener;
  const own = environment.handleTestEvent?.bind(environment);
  /** @type {(event: object, state: object) => unknown} */
  environment.handleTestEvent = (event, state) => {
    listener?.(event, state);
    handle(run, environment, event, state);
    return own?.(event, state);
  };
  /** @param {unknown} code */
  environment.global.process.exit = (code) => {
    throw probeRuntime.stop("Crash", `process.exit(${code ?? ""}) was called`);
  };
  /** @type {import("./warm.cjs").Session["once"]} */
  const once = async (batch, before) => {
    run = new FileRun(path, batch, environment.global);
    runs.set(runtime, run);
    try {
      await before?.();
      // Runs that are compared must shuffle alike.
      const seed = batch?.seed ?? (hasOwnSeed ? globalConfig.seed : shuffleSeed);
      return await runCircus({ ...globalConfig, seed }, config, environment, runtime, path, ...(batch ? [] : rest));
    } catch (error) {
      run.fail(run.describe(error));
      if (!batch) throw error;
    } finally {
      run.close();
    }
  };
  if (!isWorker) return once();
  const transformer = transformers.get(runtime);
  return require("./warm.cjs").park({
    config,
    environment,
    runtime,
    path,
    transformer,
    once,
    listen: (it) => (listener = it),
  });
};
