// The one gate that the project's code passes on its way into the runtime, whichever runner has transformed it.
//
// Invariant: a cold run without coverage runs the code untouched.
"use strict";

const { fileURLToPath } = require("node:url");
const { fs, plan, relative, request, send, unique } = require("./channel.cjs");
const { patches } = require("./patch-transformed.cjs");
const { instrument, isInstrumented } = require("./instrument.cjs");
const { originOf, originOnDisk } = require("./maps.cjs");
const { runtime, tablePath } = require("./runtime.cjs");
const { attempt } = require("./values.cjs");

const isWorker = request.mode === "worker";
/** Whether code is instrumented, so that a realm must be entered first. */
const instruments = isWorker || request.coverage;

/** @type {Set<string>} */
const noted = new Set();
/** @type {Map<string, string[]>} For each file that has been loaded, the sources that it was built from. */
const builtFrom = new Map();
/** @type {Map<string, {code: string, watch: string, result: string}>} */
const prepared = new Map();

/** @typedef {(code: string, file: string, map?: import("./maps.cjs").MapSource) => string} Rewrite */

/** @type {Rewrite | undefined} */
let rewrite;

/** @param {Rewrite | undefined} next What a replay makes of the project's code, before it is instrumented. */
function setRewrite(next) {
  rewrite = next;
}

/** @param {string} name Whether a worker has ever loaded this file as a module, or one that was built from it. */
const wasLoaded = (name) => builtFrom.has(name) || [...builtFrom.values()].some((sources) => sources.includes(name));

/**
 * Reports that a file was loaded, or only read.
 * @param {string} file
 * @param {boolean} isCode
 */
function note(file, isCode) {
  if (noted.has(file)) return;
  const name = relative(file);
  if (name === undefined) {
    const isOriginal = file.startsWith(`${request.workspace}/`) && !/\/(node_modules|\.yarn)\//.test(file);
    const isCopy = () => plan.packages.some((own) => file.includes(`/node_modules/${own}/`));
    if (isCode && (isOriginal || isCopy())) send({ type: "loaded", foreign: [file] });
    return;
  }
  noted.add(file);
  // Only a build that is part of the run shows that a source's current text is what runs.
  const sources = (isCode && plan.built && originOnDisk(file)?.files) || [];
  builtFrom.set(name, sources);
  send({ type: "loaded", files: [name, ...sources] });
}

/** Reports the data files that tests read. Code is left out, as runners read files that they never run. */
function noteReads() {
  const files = require("node:fs");
  /** @type {[any, string][]} */
  const readers = [
    [files, "readFileSync"],
    [files, "readFile"],
    [files, "createReadStream"],
    [files.promises, "readFile"],
  ];
  const { resolve } = require("node:path");
  for (const [owner, method] of readers) {
    owner[method] = new Proxy(owner[method], {
      apply(read, self, args) {
        const file =
          typeof args[0] === "string" ? args[0] : args[0]?.href && attempt(() => fileURLToPath(args[0].href));
        if (file && !/\.[cm]?[jt]sx?$/.test(file)) note(resolve(file), false);
        return Reflect.apply(read, self, args);
      },
    });
  }
  require("node:module").syncBuiltinESMExports();
}

/**
 * The processes of one run load the same modules, so they share the work through the channel.
 * @param {string} code
 * @param {string} file
 * @param {import("./maps.cjs").MapSource} [map]
 */
function counted(code, file, map) {
  const key = `f${require("node:crypto").createHash("sha1").update(`${file}\0${code}`).digest("hex").slice(0, 12)}`;
  const saved = `${tablePath(key)}.js`;
  if (fs.existsSync(saved)) return fs.readFileSync(saved, "utf8");
  const { code: result, lines, shifts } = instrument(code, { origin: originOf(code, file, map), counters: key });
  for (const [target, text] of [
    [tablePath(key), JSON.stringify({ file, lines, shifts })],
    [saved, result],
  ]) {
    const descriptor = fs.openSync(`${target}.${unique}`, "w");
    fs.writeFileSync(descriptor, text);
    fs.closeSync(descriptor);
    fs.renameSync(`${target}.${unique}`, target);
  }
  return result;
}

/**
 * @param {string} code
 * @param {string} file
 * @param {{map?: import("./maps.cjs").MapSource, ownImports?: boolean}} options
 */
function guarded(code, file, { map, ownImports }) {
  const [known, watch] = [prepared.get(file), JSON.stringify(runtime.watch)];
  if (known?.code === code && known.watch === watch) return known.result;
  const { code: result } = instrument(code, {
    origin: originOf(runtime.watch.length ? code : "", file, runtime.watch.length ? map : undefined),
    watch: runtime.watch,
    prologue: `__rg.evaluated.add(${JSON.stringify(relative(file))})`,
    importer: ownImports ? `__rg.importer(${JSON.stringify(file)})` : undefined,
  });
  prepared.set(file, { code, watch, result });
  return result;
}

/**
 * The code to run in place of `code`. What cannot be parsed is left for the runtime to judge.
 * @param {string} code JavaScript, as the runner is about to evaluate it.
 * @param {string} file
 * @param {{map?: import("./maps.cjs").MapSource, ownImports?: boolean}} [options]
 */
function prepare(code, file, options = {}) {
  note(file, true);
  if (!instruments || relative(file) === undefined || isInstrumented(code)) return code;
  if (!isWorker) return attempt(() => counted(code, file, options.map)) ?? code;
  const patched = patches.onto(code, file);
  const changed = rewrite ? rewrite(patched, file, options.map) : patched;
  return attempt(() => guarded(changed, file, options)) ?? changed;
}

module.exports = { builtFrom, instruments, isWorker, note, noteReads, prepare, setRewrite, wasLoaded };
