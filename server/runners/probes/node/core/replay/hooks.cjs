// What rewritten code calls, as `__rg.replay`.
"use strict";

const { runtime } = require("../runtime.cjs");
const { notePrivateFields, noteWeakMap } = require("./objects.cjs");

/**
 * @typedef {[name: string, get: () => unknown, set: (value: unknown) => void]} Variable
 * @typedef {object} Invocation A call of a wrapped function, before its body runs.
 * @property {number} site
 * @property {(version: number) => Function} select
 * @property {unknown[]} args
 * @property {() => unknown} self
 * @property {() => Variable[]} variables
 * @property {Function} [newTarget]
 */

/** The version that the trial itself has loaded. */
const LOADED = -1;

const hooks = {
  /** @type {number | undefined} The version that is being replayed. */
  version: undefined,
  /** @type {((invocation: Invocation) => unknown) | undefined} Makes the calls of the tests. */
  intercept: undefined,
  /** @type {unknown} What the project's code last threw on purpose. */
  lastThrown: undefined,
  privateFields: notePrivateFields,
  weakMap: noteWeakMap,

  /**
   * @param {number} site
   * @param {Invocation["select"]} select
   * @param {Iterable<unknown>} args
   * @param {Invocation["self"]} self
   * @param {Invocation["variables"]} variables
   * @param {Function} [newTarget]
   */
  call(site, select, args, self, variables, newTarget) {
    if (hooks.version !== undefined || !hooks.intercept) return select(hooks.version ?? LOADED)(...args);
    return hooks.intercept({ site, select, args: [...args], self, variables, newTarget });
  },

  /**
   * The arguments of an arrow, which cannot tell a missing one from `undefined`.
   * @param {unknown[]} args
   * @param {number} length How many parameters it must have.
   */
  passed(args, length) {
    while (args.length && args.length <= length && args.at(-1) === undefined) args.pop();
    return args;
  },

  /** @param {unknown} error */
  thrown(error) {
    hooks.lastThrown = error;
    return error;
  },
};

runtime.replay = hooks;

module.exports = { LOADED, hooks };
