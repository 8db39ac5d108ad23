// Leads what Node.js loads by itself, CommonJS and ES modules, through the gate in sources.cjs.
"use strict";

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

/** Hooks need a thread of their own in Node.js 20, which would add half again to a small run. */
function hookReads() {
  const { promises } = require("node:fs");
  promises.readFile = new Proxy(promises.readFile, {
    apply(read, self, args) {
      const content = Reflect.apply(read, self, args);
      if (!(args[0] instanceof URL) || !new Error().stack?.includes("(node:internal/modules/esm/load:")) return content;
      const format = /\.[cm]?js$/.test(args[0].pathname) ? "module" : undefined;
      return content.then((/** @type {Buffer} */ source) => onLoad(args[0].href, { format, source }).source);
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
  } else if (!hasLoaders && process.versions.node.startsWith("20.")) hookReads();
  else Module.register?.("./hooks.mjs", pathToFileURL(__filename));
}

module.exports = { hasLoaders, hookCommonJs, hookModules, onLoad, withoutTypes };
