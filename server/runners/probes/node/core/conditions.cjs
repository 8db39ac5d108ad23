// Holds the random numbers and the clock of a realm to what an experiment asks for.
"use strict";

const { request } = require("./channel.cjs");

/** The constants of the Lehmer generator. */
const [FACTOR, MODULUS] = [48271, 2 ** 31 - 1];
/** Small seeds start with small numbers, so these first ones are dropped. */
const DROPPED = 4;
const realNow = Date.now;
/** @type {WeakSet<object>} */
const shifted = new WeakSet();
let shift = 0;

/**
 * Starts both anew, for a test or for the loading of a file.
 * @param {typeof globalThis} realm
 */
function holdConditions(realm) {
  const { random, clock } = request.conditions;
  if (random !== null) {
    let state = random + 1;
    realm.Math.random = () => (state = (state * FACTOR) % MODULUS) / MODULUS;
    for (let drawn = 0; drawn < DROPPED; drawn++) realm.Math.random();
  }
  if (clock === null) return;
  shift = clock * 1000 - realNow();
  if (shifted.has(realm)) return;
  shifted.add(realm);
  realm.Date.now = () => realNow() + shift;
  realm.Date = new Proxy(realm.Date, {
    construct: (Real, args, target) => Reflect.construct(Real, args.length ? args : [realNow() + shift], target),
  });
}

module.exports = { holdConditions };
