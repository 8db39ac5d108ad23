// Finds the functions in which a version of some code differs from the code that is loaded.
//
// Invariant: where it gives an answer, swapping those functions yields the version exactly.
"use strict";

const { contextUsedBy, isFunction } = require("./syntax.cjs");

/**
 * @typedef {{code: string, program: any}} Parsed
 * @typedef {{loaded: any, other: any}} Swap Two versions of one function.
 */

const POSITIONS = new Set(["start", "end", "loc"]);

/**
 * Whether a function can be moved into a wrapper. One that uses `super` becomes an arrow there, which cannot yield.
 * @param {any} node
 */
const isMovable = (node) => !node.generator || !contextUsedBy(node).super;

/**
 * The innermost functions that hold all the differences, or nothing if one lies outside any function.
 * @param {Parsed} loaded
 * @param {Parsed} other
 * @param {any} [target] It is swapped as a whole. The functions around it have run already, and cannot be swapped.
 * @returns {Swap[] | undefined}
 */
function swapsBetween(loaded, other, target) {
  /** @type {(a: any, b: any) => Swap[] | undefined} */
  const compareParts = (a, b) => {
    const swaps = [];
    for (const key of new Set([...Object.keys(a), ...Object.keys(b)])) {
      const found = a.type && POSITIONS.has(key) ? [] : compare(a[key], b[key]);
      if (!found) return undefined;
      swaps.push(...found);
    }
    return swaps;
  };

  /** @type {(a: any, b: any) => Swap[] | undefined} */
  const compare = (a, b) => {
    if (typeof a !== "object" || typeof b !== "object" || !a || !b) return Object.is(a, b) ? [] : undefined;
    if (a.type !== b.type) return undefined;
    if (a.type && loaded.code.slice(a.start, a.end) === other.code.slice(b.start, b.end)) {
      // The text of a method's function lacks its `async` and its star.
      return a.async === b.async && a.generator === b.generator ? [] : undefined;
    }
    const inner = a === target ? undefined : compareParts(a, b);
    if (inner || !isFunction(a)) return inner;
    const holdsTarget = target && a !== target && a.start <= target.start && target.end <= a.end;
    const isSameKind = a.async === b.async && a.generator === b.generator && a.id?.name === b.id?.name;
    return !holdsTarget && isSameKind && isMovable(a) && isMovable(b) ? [{ loaded: a, other: b }] : undefined;
  };

  return compare(loaded.program, other.program);
}

module.exports = { isMovable, swapsBetween };
