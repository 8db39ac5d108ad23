// Keeps replayed calls from leaving anything behind: output, timers, globals, or errors that nobody catches.
"use strict";

const { createHook } = require("node:async_hooks");
const { clearImmediate, clearTimeout } = require("node:timers");
const { checkpoint } = require("../checkpoint.cjs");
const { effects } = require("../effects.cjs");
const { realmGlobals } = require("../runtime.cjs");
const { hooks } = require("./hooks.cjs");

const PRINTERS = ["log", "info", "warn", "error", "debug", "trace", "dir", "table", "group", "assert"];
const ERROR_EVENTS = ["uncaughtException", "unhandledRejection"];

/** @type {{type: string, timer: any}[]} */
const timers = [];
const timerHook = createHook({
  init(_id, type, _trigger, timer) {
    if (hooks.version !== undefined && (type === "Timeout" || type === "Immediate")) timers.push({ type, timer });
  },
});

/** Ends the timers that calls have started. Those that keep no process alive belong to Node.js or to a library. */
function clearTimers() {
  for (const { type, timer } of timers.splice(0)) {
    if (timer.hasRef()) (type === "Timeout" ? clearTimeout : clearImmediate)(timer);
  }
}

/**
 * @param {any} owner
 * @param {string} name
 * @returns {() => void} Gives the method its voice back.
 */
function silence(owner, name) {
  const before = Object.getOwnPropertyDescriptor(owner, name);
  Reflect.defineProperty(owner, name, { value: () => true, configurable: true, writable: true });
  return () => void (before ? Reflect.defineProperty(owner, name, before) : Reflect.deleteProperty(owner, name));
}

/**
 * The runner would blame a test for an error that nobody catches, or end the process.
 * @param {string} event
 */
function ignore(event) {
  const emitter = /** @type {NodeJS.EventEmitter} */ (process);
  const listeners = /** @type {any[]} */ (emitter.rawListeners(event));
  emitter.removeAllListeners(event).on(event, () => {});
  return () => {
    emitter.removeAllListeners(event);
    for (const listener of listeners) emitter.on(event, listener);
  };
}

/** @returns {() => void} Ends the isolation. */
function isolate() {
  const globals = realmGlobals();
  const undo = [
    checkpoint(globals.flatMap((global) => [global, global.process?.env ?? {}])),
    ...ERROR_EVENTS.map(ignore),
  ];
  for (const { console } of globals) if (console) undo.push(...PRINTERS.map((name) => silence(console, name)));
  undo.push(silence(process.stdout, "write"), silence(process.stderr, "write"));
  timerHook.enable();
  effects.areBlocked = true;
  return () => {
    effects.areBlocked = false;
    timerHook.disable();
    for (const step of undo.reverse()) step();
  };
}

module.exports = { clearTimers, isolate };
