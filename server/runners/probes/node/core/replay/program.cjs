// Merges the versions of a request into the code that a trial loads.
"use strict";

const { fs, relative } = require("../channel.cjs");
const { originOf } = require("../maps.cjs");
const { parse } = require("../parser.cjs");
const { builtFrom } = require("../sources.cjs");
const { attempt } = require("../values.cjs");
const { isMovable, swapsBetween } = require("./compare.cjs");
const { NEEDS_REWRITING, mustBeArrow, rewrite } = require("./rewrite.cjs");
const { capturedBy, contextUsedBy, findTarget, formOf, isImportable } = require("./syntax.cjs");

/**
 * @typedef {import("./compare.cjs").Parsed} Parsed
 * @typedef {import("./rewrite.cjs").Site} Site
 * @typedef {{code: string, map?: import("../maps.cjs").MapSource}} Module What the runner has made of a file.
 * @typedef {object} Signature The recorded function, as far as its text tells.
 * @property {number} site
 * @property {string} name
 * @property {import("./syntax.cjs").Form} form
 * @property {(string | undefined)[]} parameters
 * @property {boolean} isImportable
 * @property {boolean} hasReceiver
 * @property {Set<string>} locals The variables that it takes from an outer function's call.
 */

/** No two sites of a worker share an id, as code of an earlier trial may still be running. */
let sitesMade = 0;
/** @type {Map<string, {code: string, rewritten: string}>} For the files that have no site. */
const rewritten = new Map();

/**
 * Whether a loaded file is this source, or was built from it.
 * @param {string} path
 * @param {string} source
 */
function comesFrom(path, source) {
  const name = relative(path) ?? "";
  return name === source || Boolean(builtFrom.get(name)?.includes(source));
}

class Program {
  /** @param {Map<string, Module>} modules By their paths. */
  constructor(modules) {
    this.modules = modules;
    /** @type {Map<string, Parsed & {sites: Map<any, Site>, merged?: string}>} */
    this.files = new Map();
    /** @type {Map<number, {path: string, site: number}[]>} What each version swaps. */
    this.swaps = new Map();
    /** @type {(import("./syntax.cjs").Target & {path: string, name: string}) | undefined} */
    this.target = undefined;
    /** @type {Set<string>} The files that have been loaded with their versions in them. */
    this.merged = new Set();
    /** @type {Set<string>} The files that have been loaded in another form. */
    this.missed = new Set();
  }

  /**
   * @param {string} path
   * @private
   */
  file(path) {
    const code = this.modules.get(path)?.code;
    if (!this.files.has(path) && code !== undefined) {
      const program = attempt(() => parse(code, true));
      if (program) this.files.set(path, { code, program, sites: new Map() });
    }
    return this.files.get(path);
  }

  /**
   * @param {string} path
   * @param {any} node
   * @private
   */
  site(path, node) {
    const sites = this.file(path)?.sites;
    const site = sites?.get(node) ?? { id: ++sitesMade, others: [] };
    sites?.set(node, site);
    return site;
  }

  /**
   * Finds the function to record, if it is one that can be replayed.
   * @param {{file: string, line: number, name: string}} wanted
   */
  select({ file, line, name }) {
    for (const [path, { code, map }] of this.modules) {
      const parsed = comesFrom(path, file) && this.file(path);
      if (!parsed) continue;
      const origin = originOf(code, path, map);
      const target = findTarget(parsed.program, name, ({ loc }) => {
        const found = origin.find(loc.start.line, loc.start.column);
        return found?.[0] === file ? found[1] - line : undefined;
      });
      if (!target || !isMovable(target.node) || seesOldArguments(target.node, target.ancestors.at(-1))) continue;
      this.target = { ...target, path, name };
      return true;
    }
    return false;
  }

  /**
   * Adds a version, if it differs only in functions that can be swapped.
   * @param {number} version
   * @param {Map<string, Parsed>} files Those that may differ, by their paths.
   */
  add(version, files) {
    const all = [];
    for (const [path, parsed] of files) {
      const loaded = this.file(path);
      const target = path === this.target?.path ? this.target : undefined;
      const swaps = loaded && swapsBetween(loaded, parsed, target?.node);
      if (!swaps) return false;
      if (swaps.some((it) => it.loaded === target?.node && seesOldArguments(it.other, target?.ancestors.at(-1))))
        return false;
      all.push(...swaps.map((swap) => ({ path, parsed, ...swap })));
    }
    const swaps = [];
    for (const { path, parsed, loaded, other } of all) {
      const site = this.site(path, loaded);
      site.others.push({ version, parsed, node: other });
      swaps.push({ path, site: site.id });
    }
    this.swaps.set(version, swaps);
    return true;
  }

  /**
   * Ends the adding of versions.
   * @returns {Signature | undefined}
   */
  finish() {
    const { target } = this;
    if (!target) return undefined;
    const code = this.modules.get(target.path)?.code ?? "";
    const site = this.site(target.path, target.node);
    const others = site.others.map(({ node }) => node);
    const captured = capturedBy(target, others, code);
    site.captured = [...captured.keys()];
    const form = formOf(target);
    return {
      site: site.id,
      name: target.name,
      form,
      parameters: target.node.params.map((/** @type {any} */ it) => (it.left ?? it).name),
      isImportable: target.name !== "default" && isImportable(target, code),
      hasReceiver: form !== "function" || [target.node, ...others].some((node) => contextUsedBy(node).this),
      locals: new Set(site.captured.filter((name) => captured.get(name)?.isLocal)),
    };
  }

  /**
   * Whether a version has been put in wherever its files were loaded, and had no say in how they were initialised.
   * @param {number} version
   * @param {Set<number>} early The sites, other than the recorded one, that have run while modules were loading.
   */
  isInEffect(version, early) {
    const swaps = this.swaps.get(version);
    return Boolean(
      swaps?.every(({ path, site }) => this.merged.has(path) && !this.missed.has(path) && !early.has(site)),
    );
  }

  /**
   * The code to run in place of what the runner has made of a file.
   * @param {string} code
   * @param {string} path
   */
  codeFor(code, path) {
    const source = () => attempt(() => fs.readFileSync(path, "utf8")) ?? "";
    const file = this.files.get(path);
    if (file?.sites.size) {
      file.merged ??= compiling(() => rewrite(file, source(), file.sites));
      if (file.code === code && file.merged) {
        this.merged.add(path);
        return file.merged;
      }
      this.missed.add(path);
    }
    if (!NEEDS_REWRITING.test(code)) return code;
    if (rewritten.get(path)?.code !== code) {
      const result = compiling(() => rewrite({ code, program: parse(code, false) }, source(), new Map()));
      rewritten.set(path, { code, rewritten: result ?? code });
    }
    return rewritten.get(path)?.rewritten ?? code;
  }
}

/**
 * @param {() => string} make
 * @returns The code that it makes, if that is JavaScript.
 */
function compiling(make) {
  return attempt(() => {
    const code = make();
    parse(code, false);
    return code;
  });
}

/**
 * A method that has become an arrow sees the `arguments` of the recorded call, whatever it is given.
 * @param {any} node
 * @param {any} parent
 */
function seesOldArguments(node, parent) {
  if (node.type === "ArrowFunctionExpression" || parent.kind === "constructor") return false;
  return mustBeArrow(node, parent) && contextUsedBy(node).arguments;
}

module.exports = { Program, comesFrom };
