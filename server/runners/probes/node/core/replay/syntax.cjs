// Answers questions about a syntax tree: which function is meant, how it is called, and what it refers to.
"use strict";

/**
 * @typedef {"function" | "method" | "getter" | "setter"} Form
 * @typedef {object} Target The function whose calls are recorded.
 * @property {any} node
 * @property {any[]} ancestors The outermost comes first.
 */

const FUNCTIONS = new Set(["FunctionDeclaration", "FunctionExpression", "ArrowFunctionExpression"]);
/** How many lines of decorators may lie between the start of a declaration and its name. */
const MAX_DECORATOR_LINES = 30;
/** How a variable gets a module, in CommonJS and in what transformers make of an import. */
const IMPORTING = /\brequire\(|__vite_ssr_|__vi_/;

/** @param {any} node */
const isFunction = (node) => FUNCTIONS.has(node.type);

/**
 * In the order of the text. Of two that start together, as in `{ size = 1 }`, the longer comes first.
 * @param {any} node
 * @returns {any[]}
 */
function childrenOf(node) {
  const children = [];
  for (const key in node) {
    const child = node[key];
    if (Array.isArray(child)) children.push(...child.filter(Boolean));
    else if (typeof child?.type === "string") children.push(child);
  }
  return children.sort((a, b) => a.start - b.start || b.end - a.end);
}

/**
 * @param {any} node
 * @param {(node: any, ancestors: any[]) => boolean | void} visit Returns false to leave out what the node holds.
 * @param {any[]} [ancestors]
 */
function walk(node, visit, ancestors = []) {
  if (visit(node, ancestors) === false) return;
  ancestors.push(node);
  for (const child of childrenOf(node)) walk(child, visit, ancestors);
  ancestors.pop();
}

/**
 * What a function uses of `this`, `super`, `new.target` and `arguments`.
 * @param {any} root
 */
function contextUsedBy(root) {
  const used = { this: false, super: false, newTarget: false, arguments: false };
  walk(root, (node) => {
    used.this ||= node.type === "ThisExpression";
    used.super ||= node.type === "Super";
    used.newTarget ||= node.type === "MetaProperty" && node.meta.name === "new";
    used.arguments ||= node.type === "Identifier" && node.name === "arguments";
    return node === root || !isFunction(node) || node.type === "ArrowFunctionExpression";
  });
  return used;
}

/**
 * @param {any} node A name, a key or a member.
 * @returns {string | undefined}
 */
const lastName = (node) => node?.name ?? (node?.property ? lastName(node.property) : node?.value?.toString());

/**
 * The nodes that may hold a function's name.
 * @param {any} node
 * @param {any[]} ancestors
 */
function nameNodes(node, ancestors) {
  const parent = ancestors.at(-1);
  // Babel turns a class's members into objects such as `{ key: "total", get: function get() {} }`.
  const key = ancestors.at(-2)?.properties?.find((/** @type {any} */ it) => lastName(it.key) === "key")?.value;
  return [node.id, parent.key, parent.left, parent.id, key].filter((it) => it && it !== node && !isFunction(it));
}

/**
 * The function that has this name and starts at this line or soon after, or else any that starts at this line.
 * @param {any} program With locations.
 * @param {string} name
 * @param {(node: any) => number | undefined} linesBelow How far below the wanted line a node starts in the source.
 * @returns {Target | undefined}
 */
function findTarget(program, name, linesBelow) {
  // A transformer tells namesakes apart as `size2` or `_size`.
  const plain = (/** @type {string} */ text) => text.replace(/^[#_]+|\d+$/g, "");
  /** @type {Target | undefined} */
  let best;
  let bestDistance = Infinity;
  walk(program, (node, ancestors) => {
    if (!isFunction(node)) return;
    const names = nameNodes(node, ancestors);
    const distances = [node, ...names].map((it) => linesBelow(it) ?? -1).filter((it) => it >= 0);
    let distance = Math.min(...distances);
    const texts = names.map((it) => lastName(it) ?? "");
    if (!texts.some((text) => plain(text) === plain(name))) distance = distance === 0 ? MAX_DECORATOR_LINES : Infinity;
    else if (!texts.includes(name)) distance += 0.5;
    if (distance > MAX_DECORATOR_LINES || distance >= bestDistance) return;
    best = { node, ancestors: [...ancestors] };
    bestDistance = distance;
  });
  return best;
}

/**
 * @param {Target} target
 * @returns {Form}
 */
function formOf({ ancestors }) {
  const { type, kind, key } = ancestors.at(-1);
  const isDescriptor = type === "Property" && ancestors.at(-2).properties.some(namesAMember);
  const role = isDescriptor ? lastName(key) : kind;
  if (role === "get") return "getter";
  if (role === "set") return "setter";
  return type === "MethodDefinition" || isDescriptor ? "method" : "function";
}

/** @param {any} property */
const namesAMember = (property) => lastName(property.key) === "key" && property.value.type === "Literal";

/**
 * Whether a test could import this function, or its class, by its bare name.
 * @param {Target} target
 * @param {string} code
 */
function isImportable({ ancestors }, code) {
  if (ancestors.some(isFunction)) return false;
  const parent = ancestors.at(-1);
  /** @type {(node: any, pattern: RegExp) => boolean} */
  const assigns = (node, pattern) =>
    node.type === "AssignmentExpression" && pattern.test(code.slice(node.left.start, node.left.end));
  if (parent.type === "Property") return assigns(ancestors.at(-3), /^module\.exports$/);
  if (parent.type === "AssignmentExpression") return assigns(parent, /^((module\.)?exports\.)?[\w$]+$/);
  return true;
}

/**
 * @param {any} pattern
 * @returns {string[]}
 */
function boundNames(pattern) {
  if (!pattern) return [];
  if (pattern.type === "Identifier") return [pattern.name];
  const parts = pattern.elements ?? pattern.properties ?? [pattern.left ?? pattern.argument ?? pattern.value];
  return parts.flatMap(boundNames);
}

/**
 * The variables around a function that it may use, by itself or through the functions beside it.
 * @param {Target} target
 * @param {any[]} versions The function in other versions.
 * @param {string} code
 * @returns {Map<string, {isLocal: boolean}>} A local one belongs to one call of an outer function.
 */
function capturedBy({ node: root, ancestors }, versions, code) {
  /** @type {Map<string, {isLocal: boolean, value?: any}>} */
  const declared = new Map();
  let isLocal = false;
  for (const scope of ancestors) {
    isLocal ||= isFunction(scope);
    for (const name of (scope.params ?? []).flatMap(boundNames)) declared.set(name, { isLocal });
    for (const statement of Array.isArray(scope.body) ? scope.body : []) {
      const declaration = statement.declaration ?? statement;
      for (const { id, init } of declaration.declarations ?? [{ id: declaration.id, init: declaration }]) {
        const isCode = init && (isFunction(init) || init.type.startsWith("Class"));
        if (init && !isCode && IMPORTING.test(code.slice(init.start, init.end))) continue;
        for (const name of boundNames(id)) declared.set(name, { isLocal, value: init });
      }
    }
  }
  /** @type {Map<string, {isLocal: boolean}>} */
  const captured = new Map();
  const pending = [root, ...versions];
  for (const next of pending) {
    walk(next, ({ type, name }) => {
      const found = type === "Identifier" && !captured.has(name) && declared.get(name);
      if (!found) return;
      captured.set(name, { isLocal: found.isLocal });
      if (found.value) pending.push(found.value);
    });
  }
  return captured;
}

module.exports = { capturedBy, childrenOf, contextUsedBy, findTarget, formOf, isFunction, isImportable };
