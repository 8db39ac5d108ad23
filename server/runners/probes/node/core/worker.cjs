// Answers trials: puts a change into the worker's own tree, and has the runner evaluate the project's modules anew.
//
// Invariant: no module of the project lives from one trial to the next, so closures and module state are as in a
// cold run at every level. A change whose text was not evaluated gets no verdict.
"use strict";

const { createRequire } = require("node:module");
const path = require("node:path");
const { absolute, folder, fs, now, plan, request, write } = require("./channel.cjs");
const { guardEffects } = require("./effects.cjs");
const { includes } = require("./file-run.cjs");
const { noticeChildren, patches, started } = require("./patch-transformed.cjs");
const { limit, runtime } = require("./runtime.cjs");
const { builtFrom, setRewrite, wasLoaded } = require("./sources.cjs");
const { attempt } = require("./values.cjs");

/**
 * @typedef {import("./file-run.cjs").Batch} Batch
 * @typedef {{file: string, first: number, last: number, text: string}} Change
 * @typedef {{changes: Change[], tests: string[], level: string, timeout_ms: number, detail?: boolean, seed?: number | null, watch?: import("./runtime.cjs").Watch[],
 *   replay?: import("./replay/main.cjs").Request}} Trial
 * @typedef {import("./sources.cjs").Rewrite} Rewrite
 * @typedef {Runs} TrialRuns
 * @typedef {object} Host A runner, as a worker needs it.
 * @property {Map<string, string>} files The path of each test file that it can run, by the name in ids.
 * @property {(texts: Map<string, string>) => unknown} changed Told the paths that have new text.
 * @property {(path: string, batch: Batch, deep: boolean) => Promise<void>} run `deep` asks for new dependencies too.
 */

/** What the first run of a test may take beyond its limit, as it loads and compiles what later ones find ready. */
const FIRST_TIME = 2000;
/** A test is taken to loop once it has done this many times its known work, and this many steps more. */
const [STEP_FACTOR, SPARE_STEPS] = [100, 2_000_000];
const CODE = /\.[cm]?[jt]sx?$/;

/** @type {Map<string, string>} */
const originals = new Map();
/** @type {Map<string, string>} The files that differ from their originals now. */
let applied = new Map();
/** @type {Map<string, number>} The most steps that each test has taken without being stopped. */
const work = new Map();
/** @type {Map<string, number>} How long each file last took to load. */
const loadTimes = new Map();
/** @type {Set<string>} The tests that also load a file in a way that a patch of its transformed code misses. */
const needsTransformer = new Set();
/** Whether a trial has asked for new dependencies, after which every level above `swap` gets them. */
let isDeep = false;

/** @param {string} file */
function original(file) {
  if (!originals.has(file)) originals.set(file, fs.readFileSync(absolute(file), "utf8"));
  return originals.get(file) ?? "";
}

/** @param {Change} change */
function spliced({ file, first, last, text }) {
  const lines = original(file).split(/(?<=\n|\r(?!\n))/);
  return lines.slice(0, first - 1).join("") + text + lines.slice(last).join("");
}

/**
 * What a build would make of a changed source, if the project's TypeScript can tell from this file alone.
 * @param {string} source
 * @param {string} text
 * @param {string} output
 * @returns {string | undefined}
 */
function rebuilt(source, text, output) {
  return attempt(() => {
    const [ts, fileName] = [createRequire(absolute(source))("typescript"), absolute(source)];
    const config = ts.findConfigFile(path.dirname(fileName), ts.sys.fileExists);
    const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic: () => undefined };
    if (!compilerOptions.has(config))
      compilerOptions.set(config, ts.getParsedCommandLineOfConfigFile(config, {}, host).options);
    const {
      target,
      jsx,
      esModuleInterop = true,
      experimentalDecorators,
      useDefineForClassFields,
    } = compilerOptions.get(config);
    const module = /^(export|import)\b/m.test(original(output)) ? "esnext" : "commonjs";
    const options = {
      target: target ?? "es2022",
      jsx,
      esModuleInterop,
      experimentalDecorators,
      useDefineForClassFields,
    };
    const placed = { module, inlineSourceMap: true, sourceRoot: path.dirname(fileName) };
    return ts.transpileModule(text, { fileName, compilerOptions: { ...options, ...placed } }).outputText;
  });
}
/** @type {Map<string, any>} */
const compilerOptions = new Map();

/**
 * The text of every file that the changes affect, and for each change the files that would show it has run.
 * @param {Change[]} changes
 */
function textsOf(changes) {
  /** @type {Map<string, string>} */
  const texts = new Map();
  const witnesses = changes.map((change) => {
    const [text, files] = [spliced(change), [change.file]];
    texts.set(change.file, text);
    for (const [output, sources] of builtFrom) {
      if (output === change.file || !sources.includes(change.file)) continue;
      const code = sources.length === 1 ? rebuilt(change.file, text, output) : undefined;
      if (code === undefined) return [];
      texts.set(output, code);
      files.push(output);
    }
    return files;
  });
  return { texts, witnesses: witnesses.filter((_, index) => CODE.test(changes[index].file)) };
}

/**
 * Files are really written, so that transformers, data readers and child processes all see the change.
 * @param {Map<string, string>} texts
 * @param {Host} host
 */
async function apply(texts, host) {
  const written = new Map();
  for (const file of new Set([...applied.keys(), ...texts.keys()])) {
    const text = texts.get(file) ?? original(file);
    if (text === (applied.get(file) ?? original(file))) continue;
    // Emptying a file before it is written makes some file systems wait for the disk.
    const descriptor = fs.openSync(absolute(file), "r+");
    fs.ftruncateSync(descriptor, fs.writeSync(descriptor, text));
    fs.closeSync(descriptor);
    written.set(absolute(file), text);
  }
  [applied, patches.written] = [texts, new Set([...texts.keys()].map(absolute))];
  if (written.size) await host.changed(written);
}

/**
 * @param {Host} host
 * @param {string} file
 * @param {string[]} tests
 * @param {Trial} trial
 */
async function runBatch(host, file, tests, trial) {
  /** @type {Batch} */
  const batch = {
    tests,
    outcomes: new Map(),
    detail: trial.detail,
    seed: trial.seed,
    runsAll: Boolean(trial.replay),
    limits(id) {
      const steps = work.get(id);
      const allowance = steps === undefined ? Infinity : steps * STEP_FACTOR + SPARE_STEPS;
      if (id !== file) return [trial.timeout_ms + (steps === undefined ? FIRST_TIME : 0), allowance];
      // Loading includes transforming the change. Hooks between tests share its limit, and their work is not known.
      const loading = FIRST_TIME + 5 * (loadTimes.get(file) ?? request.timeout_ms);
      return [trial.timeout_ms + loading, batch.loadedAt ? Infinity : allowance];
    },
  };
  const began = now();
  await host.run(host.files.get(file) ?? "", batch, isDeep && trial.level !== "swap");
  limit(Infinity);
  if (batch.loadedAt && batch.outcomes.size > 1) loadTimes.set(file, batch.loadedAt - began);
  for (const [id, { status, steps, error }] of batch.outcomes) {
    const isSound = status === "passed" || (!trial.changes.length && error?.kind !== "Timeout");
    // A test that never ends by itself has no known work, but has had its first time.
    work.set(id, isSound ? Math.max(steps, work.get(id) ?? 0) : (work.get(id) ?? request.timeout_ms * 10));
  }
  return batch.outcomes;
}

/** @param {string} id */
const fileOf = (id) => id.split("::")[0];

/**
 * The tests of a trial that the runner can run.
 * @param {Host} host
 * @param {Trial} trial
 */
function testsByFile(host, trial) {
  /** @type {Map<string, string[]>} */
  const files = new Map();
  for (const test of trial.tests) {
    const file = fileOf(test);
    if (host.files.has(file)) files.set(file, [...(files.get(file) ?? []), test]);
  }
  return files;
}

/**
 * Most candidates fail the first test, so it runs alone. The others run file by file, as each load costs time.
 * A replay needs the calls of all tests, so there they all run first.
 * @param {Host} host
 * @param {Trial} trial
 * @returns {Promise<{outcome: string, test?: string, kind?: string, message?: string, loaded?: boolean}>}
 */
async function verdict(host, trial) {
  /** @type {Map<string, Batch["outcomes"]>} */
  const batches = new Map();
  if (trial.replay) {
    for (const [file, tests] of testsByFile(host, trial)) batches.set(file, await runBatch(host, file, tests, trial));
  }
  for (const [index, test] of trial.tests.entries()) {
    const file = fileOf(test);
    if (!host.files.has(file)) return { outcome: "unsupported" };
    const tests = index ? trial.tests.slice(index).filter((id) => fileOf(id) === file) : [test];
    const outcomes = batches.get(file) ?? (await runBatch(host, file, tests, trial));
    if (index) batches.set(file, outcomes);
    const own = outcomes.get(test);
    const held = own && test !== file ? [own] : [...outcomes].filter(([id]) => includes(test, id)).map(([, it]) => it);
    // As in a cold run, an error of the file counts only against a test that has not passed.
    const hasPassed = held.some(({ status }) => status === "passed");
    const failed = held.find(({ status }) => status === "failed") ?? (hasPassed ? undefined : outcomes.get(file));
    if (failed?.error?.kind === "NeedsColdRun") return { outcome: "unsupported" };
    if (failed?.status === "failed") {
      const detail = trial.detail ? { error: failed.error } : {};
      return { outcome: "failed", test, ...failed.error, ...detail, loaded: outcomes.size > 1 };
    }
    if (!hasPassed) return { outcome: "failed", test, message: "did not run" };
  }
  return { outcome: "passed" };
}

/**
 * @param {Host} host
 * @param {Trial} trial
 * @param {Map<string, string>} texts
 */
async function verdictOn(host, trial, texts) {
  await apply(texts, host);
  [runtime.watch, runtime.visits] = [trial.watch ?? [], []];
  runtime.evaluated.clear();
  return verdict(host, trial);
}

/**
 * Tries a change without the runner's transformer. Only a plain miss is believed, which is what most trials are.
 * @param {Host} host
 * @param {Trial} trial
 */
async function quickMiss(host, trial) {
  const { changes, tests, level, detail, watch } = trial;
  const isPlain = changes.length === 1 && tests.length === 1 && level === "swap" && !detail && !watch?.length;
  if (!isPlain || needsTransformer.has(tests[0])) return undefined;
  const { file } = changes[0];
  const isBuilt = [...builtFrom].some(([output, sources]) => output !== file && sources.includes(file));
  if (isBuilt || !patches.make(absolute(file), original(file), changes[0])) return undefined;
  const { loaded, ...reply } = await verdictOn(host, trial, new Map());
  if (patches.current?.isLost) needsTransformer.add(tests[0]);
  patches.current = undefined;
  const hasRun = loaded && runtime.evaluated.has(file) && !needsTransformer.has(tests[0]);
  return hasRun && reply.outcome === "failed" && reply.kind !== "ReferenceError" ? reply : undefined;
}

/**
 * @param {Host} host
 * @param {Trial} trial
 */
async function fullTrial(host, trial) {
  const { texts, witnesses } = textsOf(trial.changes);
  const children = started.count;
  const { loaded, ...reply } = await verdictOn(host, trial, texts);
  // A child reads the changed files from disk, unless it runs what was built from them.
  const isOnDisk = started.count > children && !plan.built;
  const isWitnessed = isOnDisk || witnesses.every((files) => files.some((file) => runtime.evaluated.has(file)));
  // A person's changes pile up in files that the tests at hand have no use for.
  if (!isWitnessed && !(trial.detail && loaded !== false))
    return loaded === false ? { outcome: "invalid", message: reply.message } : { outcome: "unsupported" };
  return { ...reply, visits: runtime.visits.flatMap(({ kept }) => kept).sort((a, b) => a.order - b.order) };
}

/** A trial's tests, as a replay needs them: to run with other changes, and with their code rewritten. */
class Runs {
  /**
   * @param {Host} host
   * @param {Trial} trial
   */
  constructor(host, trial) {
    this.host = host;
    this.trial = trial;
    this.changes = trial.changes;
    this.timeout = trial.timeout_ms;
    this.files = testsByFile(host, trial);
    this.wasLoaded = wasLoaded;
  }

  /**
   * @param {string} file
   * @param {Change} [change]
   */
  textOf(file, change) {
    return change ? spliced(change) : original(file);
  }

  /**
   * @param {Change[]} changes
   * @param {string} file
   * @param {string[]} tests
   * @param {Rewrite} rewrite
   * @returns Whether the file could be loaded.
   */
  async runFile(changes, file, tests, rewrite) {
    await apply(textsOf(changes).texts, this.host);
    setRewrite(rewrite);
    const outcomes = await runBatch(this.host, file, tests, { ...this.trial, changes, level: "swap" });
    setRewrite(undefined);
    return outcomes.get(file)?.status !== "failed";
  }

  /**
   * @param {Change[]} changes
   * @param {Rewrite} [rewrite]
   * @param {number} [extraTime] For each test, in milliseconds.
   */
  async runTests(changes, rewrite, extraTime = 0) {
    setRewrite(rewrite);
    const reply = await fullTrial(this.host, { ...this.trial, changes, timeout_ms: this.timeout + extraTime });
    setRewrite(undefined);
    return reply;
  }
}

/**
 * @param {Host} host
 * @param {Trial} trial
 */
async function answer(host, trial) {
  isDeep ||= trial.level === "fresh";
  if (trial.replay) return replayModule().replay(new Runs(host, trial), trial.replay);
  return (await quickMiss(host, trial)) ?? fullTrial(host, trial);
}

/** @type {typeof import("./replay/main.cjs") | undefined} */
let replaying;

/** Loaded on first use, as most workers never replay. */
const replayModule = () => (replaying ??= require("./replay/main.cjs"));

/**
 * Returns at the end of the requests.
 * @param {Host} host
 */
async function serve(host) {
  const [requests, replies] = [
    fs.openSync(path.join(folder, "requests"), "r"),
    fs.openSync(path.join(folder, "replies"), "w"),
  ];
  guardEffects();
  noticeChildren();
  const first = request.tests?.find((id) => host.files.has(fileOf(id)));
  // This loads the dependencies, and finds the files that are built from others. The test itself may never end.
  if (first)
    await runBatch(host, fileOf(first), [], { changes: [], tests: [], level: "swap", timeout_ms: request.timeout_ms });
  write(replies, { type: "ready" });
  const chunk = Buffer.alloc(1 << 16);
  let pending = Buffer.alloc(0);
  for (let length; (length = fs.readSync(requests, chunk));) {
    pending = Buffer.concat([pending, chunk.subarray(0, length)]);
    for (let end; (end = pending.indexOf("\n")) >= 0; pending = pending.subarray(end + 1)) {
      write(replies, { type: "trial", ...(await answer(host, JSON.parse(pending.toString("utf8", 0, end)))) });
    }
  }
}

module.exports = { serve };
