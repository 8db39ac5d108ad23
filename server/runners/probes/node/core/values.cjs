// Describes values and errors in bounded text.
//
// Invariant: nothing here throws, whatever it is given: a BigInt, a cycle, a revoked proxy, a getter that fails.
"use strict";

const { fileURLToPath } = require("node:url");
const { inspect, stripVTControlCharacters, types } = require("node:util");
const { relative } = require("./channel.cjs");
const { originOnDisk } = require("./maps.cjs");

const [MAX_MESSAGE, MAX_VALUE, MAX_NAMES, MAX_FRAMES] = [4000, 300, 80, 40];
const STYLE = { depth: 3, breakLength: Infinity, compact: true, maxArrayLength: 30, maxStringLength: MAX_MESSAGE };
/** For the two sides of an assertion, from which a test can be updated. */
const WHOLE = { ...STYLE, depth: 10, maxArrayLength: 200 };
/** How runners word their own time limits. */
const TIMED_OUT =
  /^(Exceeded timeout of|(Test|Hook) timed out in|test timed out after|[Tt]imeout of \d+ms exceeded|Promise resolution is still pending)/;

/** @type {(text: string, length: number) => string} */
const bounded = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);

/**
 * @template T
 * @param {() => T} compute
 */
function attempt(compute) {
  try {
    return compute();
  } catch {
    return undefined;
  }
}

/** @type {(value: unknown, length: number, style?: object) => string} */
const show = (value, length, style = STYLE) => bounded(attempt(() => inspect(value, style)) ?? "[unprintable]", length);

/**
 * @param {string} name
 * @param {(name: string) => any} evaluate
 */
function describeValue(name, evaluate) {
  return attempt(() => {
    const value = evaluate(name);
    const [fields, methods] = [new Set(), new Set()];
    const isIndexed = typeof value === "string" || Array.isArray(value) || ArrayBuffer.isView(value);
    if (isIndexed) fields.add("length");
    let holder =
      value === undefined || value === null ? null : isIndexed ? Object.getPrototypeOf(value) : Object(value);
    // The end of a chain is Object.prototype, whose methods say nothing about this value.
    for (; holder && (holder === value || Object.getPrototypeOf(holder)); holder = Object.getPrototypeOf(holder)) {
      for (const key of Object.getOwnPropertyNames(holder).slice(0, 4 * MAX_NAMES)) {
        if (key === "constructor" || !/^[\p{L}_$][\p{L}\d_$]*$/u.test(key)) continue;
        (typeof Object.getOwnPropertyDescriptor(holder, key)?.value === "function" ? methods : fields).add(key);
      }
    }
    const type =
      value === null ? "null" : typeof value === "object" ? value.constructor?.name || "Object" : typeof value;
    const [ownFields, ownMethods] = [fields, methods].map((names) => [...names].slice(0, MAX_NAMES));
    return { name, text: show(value, MAX_VALUE), type: String(type), fields: ownFields, methods: ownMethods };
  });
}

/**
 * The frames in the tree, outermost first.
 * @param {unknown} stack
 */
function framesOf(stack) {
  /** @type {{file: string, line: number, function: string}[]} */
  const frames = [];
  for (const [index, text] of String(stack).split("\n").entries()) {
    // A syntax error has its place on the first line, and no frame in the file.
    const place = index === 0 ? /^()((?:file:\/\/)?\/.*):(\d+)()$/.exec(text) : undefined;
    const match = place ?? /^\s+at (?:async )?(?:(.*?) \()??((?:file:\/\/)?\/.*):(\d+):(\d+)\)?$/.exec(text);
    if (!match) continue;
    const file = match[2].startsWith("file:") ? (attempt(() => fileURLToPath(match[2])) ?? "") : match[2];
    const found = relative(file) && originOnDisk(file)?.find(Number(match[3]), Math.max(Number(match[4]) - 1, 0));
    const name = (match[1] ?? "").replace(/^new | \[as .*\]$/g, "").replace(/^.*\./, "");
    if (found) frames.push({ file: found[0], line: found[1], function: name === "<anonymous>" ? "" : name });
  }
  return frames.slice(0, MAX_FRAMES).reverse();
}

/**
 * `fetch` says only that it has failed, and a connection to a name with two addresses says nothing. The system's error
 * below them says why.
 * @param {any} error
 * @returns {string}
 */
function messageOf(error) {
  const message = String(error.message);
  const below = [error.cause, error.errors?.[0], error.cause?.errors?.[0]].find((inner) => inner?.syscall);
  if (!below || message.includes(below.message)) return message;
  return message ? `${message}: ${below.message}` : String(below.message);
}

/**
 * @typedef {{kind: string, message: string, frames?: ReturnType<typeof framesOf>, expected?: string, actual?: string}} Failure
 * @param {any} error Whatever was thrown.
 * @param {{brief?: boolean, place?: any, printed?: boolean}} [options] `brief` leaves out all but the kind and the
 *   message, `place` has the stack for an error without one, and `printed` says that the values are text already.
 * @returns {Failure}
 */
function describeError(error, { brief, place, printed } = {}) {
  const described = attempt(() => {
    const isError = types.isNativeError(error) || typeof error?.message === "string";
    const text = isError ? messageOf(error) : typeof error === "string" ? error : `threw ${show(error, MAX_VALUE)}`;
    const message = stripVTControlCharacters(bounded(text, 4 * MAX_MESSAGE)).trim();
    const named = isError && error.name !== "Error" ? error.name : isError && error.constructor?.name;
    let kind = typeof named === "string" && named && named !== "Object" ? named : "Error";
    if (error?.matcherResult) kind = "AssertionError";
    if (TIMED_OUT.test(message)) kind = "Timeout";
    if (message === "Maximum call stack size exceeded") kind = "StackOverflowError";
    /** @type {Failure} */
    const failure = { kind, message: bounded(message, MAX_MESSAGE) };
    if (brief) return failure;
    const stacks = [error?.stack, error?.cause?.stack, place?.stack];
    failure.frames = stacks.map(framesOf).find((frames) => frames.length);
    const compared = error?.matcherResult ?? error;
    if (isError && (compared.expected !== undefined || compared.actual !== undefined)) {
      /** @param {unknown} value */
      const print = (value) =>
        printed && typeof value === "string" ? bounded(value, MAX_MESSAGE) : show(value, MAX_MESSAGE, WHOLE);
      [failure.expected, failure.actual] = [print(compared.expected), print(compared.actual)];
    }
    return failure;
  });
  return described ?? { kind: "Error", message: "threw a value that cannot be described" };
}

module.exports = { attempt, describeError, describeValue, framesOf };
