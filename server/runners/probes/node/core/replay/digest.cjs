// Sums up a value in a text that is equal for two values exactly if they have the same types and structure.
//
// Invariant: the text holds no identity, so it is the same for the modules of another trial.
"use strict";

const crypto = require("node:crypto");
const { inspect } = require("node:util");
const { attempt } = require("../values.cjs");
const { MAX_ITEMS, classNameOf, contentsOf, fieldsOf, kindOf, nameOf } = require("./objects.cjs");

/** What lies deeper is summed up later, which keeps the stack small. */
const MAX_DEPTH = 200;
/** Of an array, which may be sparse. */
const MAX_LENGTH = 2_000_000;
const MAX_UNHASHED = 200;
const HASH_LENGTH = 16;

/** @param {string} text */
function hash(text) {
  // The quick way needs Node.js 20.12.
  const whole = crypto.hash?.("sha1", text) ?? crypto.createHash("sha1").update(text).digest("hex");
  return whole.slice(0, HASH_LENGTH);
}

/** @param {unknown} value */
const ofPrimitive = (value) => (typeof value === "string" ? JSON.stringify(value) : `${typeof value} ${String(value)}`);

/**
 * @param {unknown} root
 * @returns {string}
 */
function fingerprint(root) {
  if (kindOf(root) === "primitive") return ofPrimitive(root);
  /** @type {Map<unknown, string>} */
  const known = new Map();
  const roots = [root];

  /** @type {(value: any, depth: number) => string} */
  const visit = (value, depth) => {
    const kind = kindOf(value);
    if (kind === "primitive") return ofPrimitive(value);
    if (kind === "function") return `function ${nameOf(value)}`;
    if (kind === "shared") return `shared ${classNameOf(value)}`;
    if (kind === "opaque") return `opaque ${attempt(() => inspect(value, { sorted: true }))}`;
    const seen = known.get(value);
    if (seen !== undefined && depth > 0) return seen;
    if (depth > MAX_DEPTH) {
      known.set(value, `root ${roots.push(value)}`);
      return `root ${roots.length}`;
    }
    known.set(value, `cycle ${depth}`);
    let contents = contentsOf(value, kind).map((item) => visit(item, depth + 1));
    if (kind === "map") contents = contents.flatMap((key, at) => (at % 2 ? [] : [`${key}=>${contents[at + 1]}`]));
    if (kind === "array" && value.length > MAX_ITEMS) {
      const rest = Array.prototype.slice.call(value, MAX_ITEMS, MAX_LENGTH);
      // Numbers are what long arrays mostly hold, and `join` writes them fastest.
      contents = [hash(rest.map((item) => (typeof item === "number" ? item : visit(item, depth + 1))).join())];
    }
    const fields = fieldsOf(value, kind);
    if (kind !== "array") fields.sort((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)));
    const parts = fields.map((field) => `${JSON.stringify(field.name)}:${visit(field.value, depth + 1)}`);
    const text = `${classNameOf(value)} ${kind === "array" ? value.length : kind}(${contents.sort()}){${parts}}`;
    const summary = text.length > MAX_UNHASHED ? hash(text) : text;
    known.set(value, summary);
    return summary;
  };

  let text = "";
  for (const value of roots) text += `${visit(value, 0)};`;
  return text;
}

module.exports = { fingerprint, hash };
