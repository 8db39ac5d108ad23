// Has the runner transform the files of a trial, and of each version.
"use strict";

const { absolute, relative } = require("../channel.cjs");
const { parse } = require("../parser.cjs");
const { patches } = require("../patch-transformed.cjs");
const { attempt } = require("../values.cjs");
const { comesFrom } = require("./program.cjs");

/**
 * @typedef {import("../worker.cjs").Change} Change
 * @typedef {import("../worker.cjs").TrialRuns} Runs
 * @typedef {import("./program.cjs").Module} Module
 * @typedef {import("./compare.cjs").Parsed} Parsed
 */

/**
 * Loads the test files until these sources have been loaded, and runs their tests too if that is what it takes.
 * @param {Runs} runs
 * @param {Change[]} changes
 * @param {string[]} sources
 * @returns {Promise<Map<string, Module>>}
 */
async function load(runs, changes, sources) {
  /** @type {Map<string, Module>} */
  const modules = new Map();
  /** @type {import("../sources.cjs").Rewrite} */
  const note = (code, path, map) => {
    modules.set(path, { code, map });
    return code;
  };
  const isComplete = () => sources.every((source) => [...modules.keys()].some((path) => comesFrom(path, source)));
  /** @type {Set<string>} */
  const broken = new Set();
  for (const wantsTests of [false, true]) {
    for (const [file, tests] of runs.files) {
      if (broken.has(file)) continue;
      if (!(await runs.runFile(changes, file, wantsTests ? tests : [], note))) broken.add(file);
      if (isComplete()) return modules;
    }
  }
  return modules;
}

/**
 * A file's code with a change in it, or as it was, if that can be told without the runner's transformer.
 * @param {Runs} runs
 * @param {Module} loaded
 * @param {string} file
 * @param {Change | undefined} change
 * @returns {Parsed | undefined}
 */
function withoutTransformer(runs, loaded, file, change) {
  const isUntransformed =
    loaded.code ===
    runs.textOf(
      file,
      runs.changes.find((it) => it.file === file),
    );
  const code = isUntransformed
    ? runs.textOf(file, change)
    : change && patches.codeWith(absolute(file), runs.textOf(file), change);
  return code === undefined ? undefined : attempt(() => ({ code, program: parse(code, false) }));
}

/**
 * The code of each file in which a version differs from the trial.
 * @param {Runs} runs
 * @param {Map<string, Module>} loaded The trial's code.
 * @param {Change[]} changes
 * @returns {Promise<Map<string, Parsed> | "invalid" | "not loaded">}
 */
async function codeOfVersion(runs, loaded, changes) {
  /** @type {(list: Change[], file: string) => Change | undefined} */
  const changeOf = (list, file) => list.find((it) => it.file === file);
  const sources = [...new Set([...runs.changes, ...changes].map(({ file }) => file))].filter(
    (file) => runs.textOf(file, changeOf(changes, file)) !== runs.textOf(file, changeOf(runs.changes, file)),
  );
  /** @type {Map<string, Parsed>} */
  const files = new Map();
  /** @type {Map<string, Module> | undefined} */
  let own;
  for (const source of sources) {
    const modules = [...loaded].filter(([path]) => comesFrom(path, source));
    if (!modules.length) return "not loaded";
    for (const [path, module] of modules) {
      let parsed =
        relative(path) === source ? withoutTransformer(runs, module, source, changeOf(changes, source)) : undefined;
      if (!parsed) {
        own ??= await load(runs, changes, sources);
        const code = own.get(path)?.code;
        // A bundle cannot be built again here.
        if (code === module.code && relative(path) !== source) return "not loaded";
        parsed = code === undefined ? undefined : attempt(() => ({ code, program: parse(code, false) }));
      }
      if (!parsed) return "invalid";
      files.set(path, parsed);
    }
  }
  return files;
}

module.exports = { codeOfVersion, load };
