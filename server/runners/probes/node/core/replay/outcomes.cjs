// Says how a call has ended, in the form by which versions are compared.
"use strict";

const { types } = require("node:util");
const { runtime } = require("../runtime.cjs");
const { attempt } = require("../values.cjs");
const { fingerprint } = require("./digest.cjs");
const { classNameOf, kindOf } = require("./objects.cjs");

/**
 * `steps` says how the value was had from what the call returned.
 * @typedef {"await" | "iterate" | "iterate async" | "stop early"} Step
 * @typedef {{kind: "value" | "error" | "hang", value?: any, steps: Step[]}} Outcome
 */

/** @param {any} value */
function isThenable(value) {
  return types.isPromise(value) || (Object(value) === value && typeof attempt(() => value.then) === "function");
}

/**
 * @param {any} value
 * @returns {Step | undefined}
 */
function iterationOf(value) {
  if (typeof value !== "object" || typeof attempt(() => value.next) !== "function") return undefined;
  if (Symbol.asyncIterator in value) return "iterate async";
  return Symbol.iterator in value ? "iterate" : undefined;
}

/**
 * @param {unknown} error
 * @param {Step[]} steps
 * @returns {Outcome}
 */
function failure(error, steps) {
  return runtime.stopped?.name === "Timeout" ? { kind: "hang", steps } : { kind: "error", value: error, steps };
}

/** @param {any} error Whatever was thrown. */
function typeOfError(error) {
  if (kindOf(error) === "primitive") return typeof error;
  const className = classNameOf(error) || "Object";
  const name = className === "Error" && attempt(() => error.name);
  return typeof name === "string" && name ? name : className;
}

/** @param {Outcome} outcome */
function summaryOf({ kind, value, steps }) {
  if (kind === "hang") return kind;
  return `${steps} ${kind} ${kind === "error" ? typeOfError(value) : fingerprint(value)}`;
}

module.exports = { failure, isThenable, iterationOf, summaryOf, typeOfError };
