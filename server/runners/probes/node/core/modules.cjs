// Evaluates the project's modules anew for each trial, while its dependencies stay loaded.
//
// Node.js never forgets an ES module, so the project's own are linked here, as `vm` modules. Names are still resolved,
// and sources transformed, by Node.js and the project's loaders.
"use strict";

const { createRequire, register, registerHooks } = require("node:module");
const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const vm = require("node:vm");
const { fs, relative } = require("./channel.cjs");
const { runtime } = require("./runtime.cjs");
const { hasLoaders, withoutTypes } = require("./native.cjs");
const { prepare } = require("./sources.cjs");
const hooks = require("./source-hook.cjs");

const MODULE_SYNTAX = /^\s*(import\s*[\s{*"']|export\s*[\s{*])/m;

/** @type {Map<string, string | undefined>} The code of each ES module of the project; nothing for another kind. */
const codes = new Map();
/** @type {Map<string, unknown[]>} What each CommonJS file was compiled from. */
const transformed = new Map();
/** @type {Map<string, string>} */
const resolved = new Map();
/** @type {Map<string, Promise<vm.Module>>} */
const dependencies = new Map();
/** @type {Map<string, Promise<vm.Module>>} The modules of this trial. */
let own = new Map();
/** @type {Promise<unknown>} Two graphs that share a module cannot be linked at once. */
let linking = Promise.resolve();
/** @type {(specifier: string, parent: string) => string} */
let resolveFrom;
/** @type {Set<string>} */
let preloaded;
let asked = 0;

async function start() {
  if (hasLoaders && registerHooks) registerHooks(hooks);
  else if (hasLoaders) register("./source-hook.cjs", pathToFileURL(__filename));
  ({ resolveFrom } = await import("./resolve.mjs"));
  preloaded = new Set(Object.keys(require.cache));
  runtime.importer = (file) => ({
    import: async (/** @type {unknown} */ specifier, /** @type {any} */ options) =>
      (await evaluated(String(specifier), pathToFileURL(file).href, options?.with)).namespace,
  });
}

/** @param {Map<string, string>} texts */
function changed(texts) {
  for (const file of texts.keys()) {
    codes.delete(file);
    transformed.delete(file);
  }
}

/** Has a hook such as ts-node's transform each CommonJS file once, and not for every trial. */
function keepTransformed() {
  const modules = /** @type {any} */ (require("node:module")).prototype;
  const compile = modules._compile;
  /** @type {(this: object, ...args: [string, string]) => unknown} */
  modules._compile = function (...args) {
    if (relative(args[1])) transformed.set(args[1], args);
    return compile.apply(this, args);
  };
  for (const [extension, load] of Object.entries(require.extensions)) {
    require.extensions[extension] = (/** @type {any} */ module, file) => {
      const known = transformed.get(file);
      return known ? module._compile(...known) : load?.(module, file);
    };
  }
}

/**
 * @param {string} folder
 * @returns {string | undefined}
 */
function packageType(folder) {
  const manifest = path.join(folder, "package.json");
  if (fs.existsSync(manifest)) return JSON.parse(fs.readFileSync(manifest, "utf8").trim()).type;
  return folder === path.dirname(folder) ? undefined : packageType(path.dirname(folder));
}

/** @param {string} file */
async function read(file) {
  if (file.endsWith(".json")) return undefined;
  if (hasLoaders) {
    const { format, source } = (await import(`${hooks.SCHEME}${pathToFileURL(file).href}#${++asked}`)).default;
    return format.startsWith("module") ? withoutTypes(source, format) : undefined;
  }
  const text = fs.readFileSync(file, "utf8");
  const type =
    { m: "module", c: "commonjs" }[/\.([cm])[jt]s$/.exec(file)?.[1] ?? ""] ?? packageType(path.dirname(file));
  const code = withoutTypes(text, file.endsWith("ts") && "typescript");
  return (type ? type === "module" : MODULE_SYNTAX.test(code)) ? code : undefined;
}

/** @param {string} file */
async function codeOf(file) {
  if (!codes.has(file)) codes.set(file, await read(file));
  return codes.get(file);
}

/** @param {Record<string, unknown>} exported */
function synthetic(exported) {
  const names = Object.keys(exported);
  return new vm.SyntheticModule(names, function () {
    for (const name of names) this.setExport(name, exported[name]);
  });
}

/**
 * @param {string} url
 * @returns {Promise<vm.Module>}
 */
async function create(url) {
  const file = fileURLToPath(url);
  const code = await codeOf(file);
  if (code === undefined) {
    const exported = createRequire(file)(file);
    return synthetic({ ...(typeof exported === "string" ? {} : exported), default: exported });
  }
  return new vm.SourceTextModule(prepare(code, file), {
    identifier: url,
    initializeImportMeta(meta) {
      const resolve = (/** @type {string} */ specifier) => resolveFrom(specifier, url);
      Object.assign(meta, { url, filename: file, dirname: path.dirname(file), resolve });
    },
    importModuleDynamically: (specifier, _, attributes) => evaluated(specifier, url, attributes),
  });
}

/**
 * @param {string} specifier
 * @param {string} parent
 * @param {any} [attributes]
 */
function find(specifier, parent, attributes) {
  const key = `${parent}\0${specifier}`;
  const url = resolved.get(key) ?? resolveFrom(specifier, parent);
  resolved.set(key, url);
  const known = own.get(url) ?? dependencies.get(url);
  if (known) return known;
  const isOwn = url.startsWith("file:") && relative(fileURLToPath(url)) !== undefined;
  const made = isOwn ? create(url) : import(url, { with: { ...attributes } }).then(synthetic);
  (isOwn ? own : dependencies).set(url, made);
  return made;
}

/** @type {typeof find} */
async function linked(specifier, parent, attributes) {
  const module = await find(specifier, parent, attributes);
  const link = async () => {
    if (module.status === "unlinked")
      await module.link((name, from, extra) => find(name, from.identifier, extra.attributes));
  };
  await (linking = linking.then(link, link));
  return module;
}

/** @type {typeof find} */
async function evaluated(specifier, parent, attributes) {
  const module = await linked(specifier, parent, attributes);
  await module.evaluate();
  return module;
}

/**
 * Forgets the last trial's modules.
 * @param {boolean} deep Whether to forget CommonJS dependencies as well.
 */
function forget(deep) {
  own = new Map();
  for (const name in require.cache) {
    if (relative(name) || (deep && !preloaded.has(name) && !name.endsWith(".node"))) delete require.cache[name];
  }
}

/**
 * Gets a file ready.
 * @param {string} file
 * @returns {Promise<() => any>} Evaluates the file, and gives its exports: at once for CommonJS, and else as a promise.
 */
async function link(file) {
  if ((await codeOf(file)) === undefined) return () => createRequire(file)(file);
  const { href } = pathToFileURL(file);
  const module = await linked(href, href);
  return () => module.evaluate().then(() => module.namespace);
}

module.exports = { changed, forget, keepTransformed, link, start };
