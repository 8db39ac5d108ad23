// Stops work that no loop guard reaches, such as a regular expression or a loop in a library.
"use strict";

const vm = require("node:vm");

const STOPPED = Symbol("stopped");
const script = new vm.Script("work()");
const context = vm.createContext({});

/**
 * Each use starts a thread, which takes longer than a small call. Work that is stopped runs no `finally` block.
 * @template T
 * @param {number} milliseconds
 * @param {() => T} work
 * @returns {T | typeof STOPPED}
 */
function withWatchdog(milliseconds, work) {
  context.work = work;
  try {
    return script.runInContext(context, { timeout: Math.ceil(milliseconds), displayErrors: false });
  } catch (error) {
    if (/** @type {any} */ (error)?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return STOPPED;
    throw error;
  }
}

module.exports = { STOPPED, withWatchdog };
