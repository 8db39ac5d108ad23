// Notes the state of all that some values lead to, and puts it back.
//
// JavaScript cannot copy an object faithfully: a copy has no private fields, is not what closures and weak maps know,
// and is not `===` to a constant. So each version gets the very objects of the call, set back to how they were.
"use strict";

const { contentsOf, keysOf, kindOf, privateFieldsOf, setContents, weakMaps } = require("./objects.cjs");

/** @typedef {import("./objects.cjs").Kind} Kind */

/** @type {(a: unknown[], b: unknown[]) => boolean} */
const areSame = (a, b) => a.length === b.length && a.every((item, index) => Object.is(item, b[index]));

/** The state of one object, without that of the objects that it holds. */
class State {
  /**
   * @param {object} object
   * @param {Kind} kind
   */
  constructor(object, kind) {
    this.object = object;
    this.kind = kind;
    this.keys = keysOf(object, kind);
    this.descriptors = this.keys.map((key) => Object.getOwnPropertyDescriptor(object, key) ?? {});
    this.contents = contentsOf(object, kind);
    this.privateFields = privateFieldsOf(object);
    this.weakEntries = weakMaps.map(({ map }) => ({ map, isThere: map.has(object), value: map.get(object) }));
    this.prototype = Object.getPrototypeOf(object);
    this.isExtensible = Object.isExtensible(object);
  }

  values() {
    const fields = [...this.descriptors, ...this.privateFields, ...this.weakEntries.filter((it) => it.isThere)];
    return [...fields.map(({ value }) => value), ...this.contents];
  }

  /** @returns Whether it could be done, which it cannot once the object has been frozen. */
  restore() {
    const { object, kind, keys } = this;
    let isExact = Object.isExtensible(object) === this.isExtensible && Reflect.setPrototypeOf(object, this.prototype);
    const present = keysOf(object, kind);
    if (!areSame(present, keys)) {
      // Properties keep the order in which they were added.
      for (const key of present) if (Object.isExtensible(object)) Reflect.deleteProperty(object, key);
    }
    for (const [index, key] of keys.entries()) {
      const saved = this.descriptors[index];
      const now = Object.getOwnPropertyDescriptor(object, key);
      if (now && Object.is(now.value, saved.value) && now.get === saved.get) continue;
      if (!Reflect.defineProperty(object, key, saved)) isExact = false;
    }
    if (!areSame(contentsOf(object, kind), this.contents)) setContents(object, kind, this.contents);
    for (const { set, value } of this.privateFields) set(value);
    for (const { map, isThere, value } of this.weakEntries) {
      if (isThere) map.set(object, value);
      else map.delete(object);
    }
    return isExact;
  }
}

class Snapshot {
  /**
   * @param {State[]} states
   * @param {boolean} isWhole Whether nothing was left out as opaque or too large.
   */
  constructor(states, isWhole) {
    this.states = states;
    this.isWhole = isWhole;
  }

  /**
   * @param {unknown[]} roots A function counts, for its static fields, only if it is one of these.
   * @param {number} maxValues
   */
  static of(roots, maxValues) {
    const values = new Set(roots);
    const states = [];
    let room = maxValues;
    let isWhole = true;
    for (const value of /** @type {Set<any>} */ (values)) {
      const kind = kindOf(value);
      if (kind === "primitive" || kind === "shared" || (kind === "function" && !roots.includes(value))) continue;
      if (kind === "opaque" || room < 0 || (kind === "array" && value.length > room)) {
        isWhole = false;
        continue;
      }
      const state = new State(value, kind);
      states.push(state);
      for (const inner of state.values()) {
        room--;
        if (Object(inner) === inner) values.add(inner);
      }
    }
    return new Snapshot(states, isWhole && room >= 0);
  }

  /** The same objects, as they are now. */
  present() {
    return new Snapshot(
      this.states.map(({ object, kind }) => new State(object, kind)),
      this.isWhole,
    );
  }

  /** @returns Whether all is as it was. */
  restore() {
    let isExact = true;
    for (const state of this.states) if (!state.restore()) isExact = false;
    return isExact;
  }
}

module.exports = { Snapshot };
