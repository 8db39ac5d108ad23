// Writes values and calls as a person would, and says when the text is source that makes the very value.
"use strict";

const { types } = require("node:util");
const { classNameOf, contentsOf, fieldsOf, isPlain, keysOf, kindOf, nameOf } = require("./objects.cjs");

/** @typedef {{text: string, isSource: boolean}} Printed */

const MAX_VALUE = 200;
const MAX_CALL = 300;
const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
/** What would end a line, or could not be seen, in a test's source or in a message. */
const INVISIBLE = /[\p{Cc}\p{Cf}\u2028\u2029]/gu;

/** @param {string} text */
function escaped(text) {
  return text.replace(INVISIBLE, (found) => {
    const digits = (found.codePointAt(0) ?? 0).toString(16).padStart(4, "0");
    return digits.length > 4 ? `\\u{${digits}}` : `\\u${digits}`;
  });
}

class Printer {
  /** @param {number} limit */
  constructor(limit) {
    this.limit = limit;
    this.text = "";
    this.isSource = true;
    /** @type {Set<object>} */
    this.seen = new Set();
    /** @type {Set<object>} */
    this.open = new Set();
  }

  /** @param {string} text */
  write(text) {
    this.text += text;
  }

  /** @param {string} text It describes a value, and would not make it. */
  describe(text) {
    this.isSource = false;
    this.write(text);
  }

  /**
   * @template T
   * @param {T[]} items
   * @param {(item: T, index: number) => void} print
   */
  list(items, print = (item) => this.value(item)) {
    for (const [index, item] of items.entries()) {
      if (this.text.length > this.limit) return;
      if (index) this.write(", ");
      print(item, index);
    }
  }

  /** @param {any} value */
  value(value) {
    const kind = kindOf(value);
    if (kind === "primitive") return this.primitive(value);
    if (typeof value === "function") return this.describe(nameOf(value) || "[Function]");
    if (kind === "shared" || kind === "opaque")
      return this.describe(`[${types.isProxy(value) ? "Proxy" : classNameOf(value) || "Module"}]`);
    if (this.open.has(value)) return this.describe("[Circular]");
    // Two literals would be two objects.
    if (this.seen.has(value)) this.isSource = false;
    this.seen.add(value);
    this.open.add(value);
    if (kind === "array") this.array(value);
    else if (kind === "object") this.object(value);
    else this.builtIn(value, kind);
    this.open.delete(value);
  }

  /**
   * @param {unknown} value
   * @private
   */
  primitive(value) {
    if (typeof value === "string") this.write(JSON.stringify(value.slice(0, this.limit)));
    else if (typeof value === "symbol") this.describe(String(value));
    else if (typeof value === "bigint") this.write(`${value}n`);
    else this.write(Object.is(value, -0) ? "-0" : String(value));
  }

  /**
   * @param {unknown[]} array
   * @private
   */
  array(array) {
    const fields = fieldsOf(array, "array");
    const isDense = fields.length === array.length && fields.every(({ name }, index) => name === String(index));
    if (!isPlain(array)) this.describe(`${classNameOf(array)} `);
    if (!isDense) this.isSource = false;
    this.write("[");
    this.list(fields, (field, index) => (field.name === String(index) ? this.value(field.value) : this.field(field)));
    this.write("]");
  }

  /**
   * @param {object} object
   * @private
   */
  object(object) {
    const fields = fieldsOf(object, "object");
    const className = classNameOf(object);
    if (!isPlain(object)) this.describe(className && className !== "Object" ? `${className} ` : "");
    const count = Object.keys(object).length;
    if (fields.length !== count || keysOf(object, "object").length !== count) this.isSource = false;
    if (!fields.length) return this.write("{}");
    this.write("{ ");
    this.list(fields, (field) => this.field(field));
    this.write(" }");
  }

  /**
   * @param {{name: string, value: unknown}} field
   * @private
   */
  field({ name, value }) {
    // A bare `__proto__` would set the prototype.
    if (name === "__proto__") this.write('["__proto__"]');
    else this.write(IDENTIFIER.test(this.isSource ? name : name.replace(/^#/, "")) ? name : JSON.stringify(name));
    this.write(": ");
    this.value(value);
  }

  /**
   * @param {any} object
   * @param {import("./objects.cjs").Kind} kind
   * @private
   */
  builtIn(object, kind) {
    /** @type {any[]} */
    const contents = contentsOf(object, kind);
    if (kind === "regexp") return this.describe(contents[0]);
    this.describe(`new ${classNameOf(object)}(`);
    if (kind === "map") this.value(contents.flatMap((key, at) => (at % 2 ? [] : [[key, contents[at + 1]]])));
    else if (kind === "set") this.value(contents);
    else if (kind === "date") this.value(new Date(contents[0]).toJSON());
    else if (kind === "error") this.value(Object.getOwnPropertyDescriptor(object, "message")?.value ?? "");
    else if (kind !== "bytes") this.value(contents[0]);
    else if (types.isTypedArray(object)) this.value(Array.prototype.slice.call(object, 0, this.limit));
    else this.write(`${object.byteLength}`);
    this.write(")");
  }

  /** @returns {Printed} */
  finish() {
    const text = escaped(this.text);
    if (text.length <= this.limit) return { text, isSource: this.isSource };
    return { text: `${text.slice(0, this.limit - 1)}…`, isSource: false };
  }
}

/** @param {unknown} value */
function printValue(value) {
  const printer = new Printer(MAX_VALUE);
  printer.value(value);
  return printer.finish();
}

/**
 * @param {import("./program.cjs").Signature} signature
 * @param {{receiver: unknown, args: unknown[], newTarget?: Function}} call
 */
function printCall({ name, form, isImportable }, { receiver, args, newTarget }) {
  const printer = new Printer(MAX_CALL);
  const isStatic = typeof receiver === "function" && form === "method";
  printer.isSource =
    isImportable && IDENTIFIER.test(name) && (isStatic || (form === "function" && receiver === undefined));
  if (newTarget) printer.describe(`new ${nameOf(newTarget)}`);
  else if (isStatic) {
    printer.isSource &&= IDENTIFIER.test(nameOf(receiver));
    printer.write(`${nameOf(receiver)}.${name}`);
  } else if (receiver === undefined) printer.write(name);
  else {
    // A large receiver must leave room for the arguments.
    printer.describe(`${printValue(receiver).text}.${name}`);
  }
  if (form === "getter") return printer.finish();
  printer.write(form === "setter" ? " = " : "(");
  printer.list(args);
  if (form !== "setter") printer.write(")");
  return printer.finish();
}

module.exports = { MAX_CALL, printCall, printValue };
