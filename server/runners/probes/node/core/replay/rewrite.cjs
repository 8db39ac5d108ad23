// Rewrites a module for a replay. A function with several versions becomes a wrapper that holds them all, so each has
// the same scope, and `throw` statements, private fields and weak maps are made known to the hooks.
"use strict";

const { childrenOf, contextUsedBy } = require("./syntax.cjs");

/**
 * @typedef {import("./compare.cjs").Parsed} Parsed
 * @typedef {object} Site A function that is wrapped.
 * @property {number} id
 * @property {{version: number, parsed: Parsed, node: any}[]} others
 * @property {string[]} [captured] The variables around it, if its calls are recorded.
 */

const HOOKS = "__rg.replay";
/** Code without any of these, and without a site, stays as it is. */
const NEEDS_REWRITING = /\bthrow\b|\bWeakMap\b|\.#/;

/**
 * What the text of a site's wrapper holds, and that of its class.
 * @param {number} id
 */
const markOf = (id) => `${HOOKS}.call(${id},`;

class Rewriter {
  /**
   * @param {string} code
   * @param {string} source What the user wrote, which lacks the names of a transformer's helpers.
   * @param {Map<any, Site>} sites
   */
  constructor(code, source, sites) {
    this.code = code;
    this.source = source;
    this.sites = sites;
    /** @type {(string | undefined)[]} The names of the errors that the enclosing `catch` clauses hold. */
    this.caught = [];
  }

  /**
   * @param {any} node
   * @param {any} [parent]
   * @returns {string}
   */
  emit(node, parent) {
    const site = this.sites.get(node);
    if (site) return this.wrapper(node, parent, site);
    if (this.isHelper(node, parent)) return this.code.slice(node.start, node.end);
    if (node.type === "CatchClause") this.caught.push(node.param?.name);
    const text = this.withChildren(node);
    if (node.type === "CatchClause") this.caught.pop();
    if (node.type === "ClassBody") return text.slice(0, -1) + privateFields(node) + "}";
    if (node.type === "NewExpression" && node.callee.name === "WeakMap") {
      const name = parent.id?.name ?? parent.left?.name ?? "hidden";
      return `${HOOKS}.weakMap(${JSON.stringify(name)},${text})`;
    }
    const isRethrown = node.type === "Identifier" && this.caught.includes(node.name);
    return parent?.type === "ThrowStatement" && !isRethrown ? ` ${HOOKS}.thrown((${text}))` : text;
  }

  /**
   * @param {any} node
   * @private
   */
  withChildren(node) {
    let text = "";
    let done = node.start;
    for (const child of childrenOf(node)) {
      if (child.start < done) continue;
      text += this.code.slice(done, child.start) + this.emit(child, node);
      done = child.end;
    }
    return text + this.code.slice(done, node.end);
  }

  /**
   * Whether a transformer has added this function. What it throws is an accident, as it would be without it.
   * @param {any} node
   * @param {any} parent
   * @private
   */
  isHelper(node, parent) {
    const name = node.type === "FunctionDeclaration" ? node.id?.name : node.params && parent?.id?.name;
    if (!name?.startsWith("_") || this.source.includes(name.replace(/^_+|\d+$/g, ""))) return false;
    return ![...this.sites.keys()].some((site) => node.start <= site.start && site.end <= node.end);
  }

  /**
   * One version, as a function that has its `this` already.
   * @param {any} node
   * @param {any} parent
   */
  bound(node, parent) {
    const parameters = node.params.map((/** @type {any} */ it) => this.emit(it, node)).join(",");
    const body = this.emit(node.body, node);
    const prefix = node.async ? "async " : "";
    if (!mustBeArrow(node, parent))
      return `${prefix}function${node.generator ? "*" : ""}(${parameters})${body}.bind(this)`;
    return `${prefix}(${parameters})=>${node.expression ? `(${body})` : body}`;
  }

  /**
   * It has the name, the length and the kind of the function that it stands for.
   * @param {any} node
   * @param {any} parent
   * @param {Site} site
   * @private
   */
  wrapper(node, parent, { id, others, captured }) {
    const cases = others.map(({ version, parsed, node: other }) => {
      return `case ${version}:return ${new Rewriter(parsed.code, this.source, new Map()).bound(other, parent)};`;
    });
    const select = `(__rg$version)=>{switch(__rg$version){default:return ${this.bound(node, parent)};${cases.join("")}}}`;
    const optional = node.params.findIndex((/** @type {any} */ it) =>
      /^(AssignmentPattern|RestElement)$/.test(it.type),
    );
    const length = optional < 0 || parent.kind === "set" ? node.params.length : optional;
    const parameters = Array.from({ length }, (_, index) => `__rg$${index}`);
    const variables = (captured ?? []).map((name) => `["${name}",()=>${name},(__rg$value)=>{${name}=__rg$value}]`);
    const context = `()=>this,()=>[${variables}]`;
    const prefix = node.async ? "async " : "";
    if (node.type === "ArrowFunctionExpression") {
      const all = [...parameters, "...__rg$rest"];
      return `${prefix}(${all})=>{return ${markOf(id)}${select},${HOOKS}.passed([${all}],${length}),${context})}`;
    }
    const isMethod = this.code[node.start] === "(";
    const head = isMethod ? "" : `${prefix}function${node.generator ? "*" : ""} ${node.id?.name ?? ""}`;
    const strict = node.body.body.some((/** @type {any} */ it) => it.directive === "use strict") ? '"use strict";' : "";
    const call = `${markOf(id)}${select},arguments,${context},new.target)`;
    return `${head}(${parameters}){${strict}return ${node.generator ? "yield*" : ""}${call}}`;
  }
}

/**
 * Only an arrow shares the `super` and the `new.target` of its wrapper.
 * @param {any} node
 * @param {any} parent
 */
function mustBeArrow(node, parent) {
  if (node.type === "ArrowFunctionExpression" || parent.kind === "constructor") return true;
  const used = contextUsedBy(node);
  return !node.generator && (used.super || used.newTarget);
}

/**
 * A static block that hands the hooks a way to read and write a class's private fields.
 * @param {any} body
 */
function privateFields(body) {
  const members = body.body.filter((/** @type {any} */ it) => it.key?.type === "PrivateIdentifier");
  if (!members.length) return "";
  /** @param {boolean} isStatic */
  const accessors = (isStatic) =>
    members
      .filter((/** @type {any} */ it) => it.type === "PropertyDefinition" && it.static === isStatic)
      .map((/** @type {any} */ { key: { name } }) => `["#${name}",(o)=>o.#${name},(o,v)=>{o.#${name}=v}]`);
  return `;static{${HOOKS}.privateFields(this,[${accessors(false)}],[${accessors(true)}])}`;
}

/**
 * @param {Parsed} parsed
 * @param {string} source
 * @param {Map<any, Site>} sites By the node of each function.
 */
function rewrite({ code, program }, source, sites) {
  return code.slice(0, program.start) + new Rewriter(code, source, sites).emit(program) + code.slice(program.end);
}

module.exports = { NEEDS_REWRITING, markOf, mustBeArrow, rewrite };
