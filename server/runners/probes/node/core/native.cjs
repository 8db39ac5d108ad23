// Leads what Node.js loads by itself, CommonJS and ES modules, through the gate in sources.cjs.
"use strict";

const fs = require("node:fs");
const Module = /** @type {any} */ (require("node:module"));
const { URL, fileURLToPath, pathToFileURL } = require("node:url");
const { relative } = require("./channel.cjs");
const { enter } = require("./runtime.cjs");
const { instruments, isWorker, note, prepare } = require("./sources.cjs");
const { attempt } = require("./values.cjs");

/** Whether the command line leads to hooks that transform or replace ES modules. */
const hasLoaders = /(^| )--(import|loader|experimental-loader|experimental-test-module-mocks)\b/.test(
  `${process.execArgv.join(" ")} ${process.env.NODE_OPTIONS}`,
);

/**
 * TypeScript that Node.js runs by itself has its types replaced by spaces, so every position holds.
 * @param {string} code
 * @param {unknown} format
 * @returns {string}
 */
const withoutTypes = (code, format) =>
  (String(format).endsWith("typescript") && attempt(() => Module.stripTypeScriptTypes(code))) || code;

/**
 * @template {{format?: string | null, source?: any}} Loaded
 * @param {string} url
 * @param {Loaded} loaded What the other hooks have made of it.
 * @returns {Loaded}
 */
function onLoad(url, loaded) {
  if (!url.startsWith("file:")) return loaded;
  const file = fileURLToPath(url);
  note(file, true);
  const isOwn = instruments && !isWorker && relative(file) && loaded.source;
  if (!isOwn || loaded.format === "json" || loaded.format === "wasm" || !loaded.format) return loaded;
  return { ...loaded, source: prepare(withoutTypes(Buffer.from(loaded.source).toString(), loaded.format), file) };
}

/**
 * Whether a read is the one with which Node.js loads an ES module.
 * @param {unknown} file
 */
const isImport = (file) => file instanceof URL && new Error().stack?.includes("(node:internal/modules/esm/load:");

/**
 * @param {URL} url
 * @param {Buffer} source
 */
function onRead(url, source) {
  const format = /\.[cm]?js$/.test(url.pathname) ? "module" : undefined;
  return onLoad(url.href, { format, source }).source;
}

/** Hooks need a thread of their own in Node.js 20, which would add half again to a small run. */
function hookReads() {
  fs.promises.readFile = new Proxy(fs.promises.readFile, {
    apply(read, self, args) {
      const content = Reflect.apply(read, self, args);
      return isImport(args[0]) ? content.then((/** @type {Buffer} */ source) => onRead(args[0], source)) : content;
    },
  });
}

/** What a required ES module imports passes no hook of `register`. Mocha loads test files in that way. */
function hookSyncReads() {
  fs.readFileSync = new Proxy(fs.readFileSync, {
    apply(read, self, args) {
      const content = Reflect.apply(read, self, args);
      return isImport(args[0]) ? onRead(args[0], content) : content;
    },
  });
}

/** @param {{ownImports?: boolean}} [options] */
function hookCommonJs(options) {
  if (instruments) enter();
  for (const file of Object.keys(require.cache)) note(file, true);
  const compile = Module.prototype._compile;
  /** @type {(this: object, code: string, file: string, ...rest: unknown[]) => unknown} */
  Module.prototype._compile = function (code, file, ...rest) {
    const plain = instruments && relative(file) ? withoutTypes(code, rest[0]) : code;
    return compile.call(this, prepare(plain, file, options), file, ...rest);
  };
}

function hookModules() {
  if (Module.registerHooks) {
    /** @type {(url: string, context: object, next: Function) => object} */
    const load = (url, context, next) => onLoad(url, next(url, context));
    Module.registerHooks({ load });
    return;
  }
  hookSyncReads();
  if (!hasLoaders && process.versions.node.startsWith("20.")) hookReads();
  else Module.register?.("./hooks.mjs", pathToFileURL(__filename));
}

module.exports = { hasLoaders, hookCommonJs, hookModules, onLoad, withoutTypes };
