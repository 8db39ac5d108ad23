// Looks into objects of any realm: what kind each is, and what it holds, in private fields too.
//
// Invariant: nothing here runs the project's code, such as a getter or a proxy's trap.
"use strict";

const { types } = require("node:util");

/**
 * A `shared` value has no state that a call could change. An `opaque` one has state that cannot be seen or put back.
 * @typedef {"primitive" | "function" | "shared" | "opaque" | "object" | "array" | "map" | "set" | "date" | "regexp"
 *   | "error" | "bytes" | "boxed" | "url"} Kind
 * @typedef {[name: string, get: (object: any) => unknown, set: (object: any, value: unknown) => void]} Accessor
 * @typedef {{name: string, value: unknown, set(value: unknown): unknown}} Field
 */

/** The classes that stand for something outside the program, though they are written in JavaScript. */
const HANDLES = /^(Stream|Server|ChildProcess|FileHandle|Worker|Timeout|Immediate|EventTarget|process)$/;
const MAX_WEAK_MAPS = 200;
/** Of a longer array, only this many items count as fields. */
const MAX_ITEMS = 2000;
const sourceOf = Function.prototype.toString;

/** @type {WeakMap<object, Accessor[]>} By a prototype for its instances, and by a class for its static fields. */
const privateFields = new WeakMap();
/** @type {{name: string, map: WeakMap<object, unknown>}[]} Transformers keep private fields in weak maps. */
const weakMaps = [];
/** @type {WeakMap<object, boolean>} */
const opaquePrototypes = new WeakMap();

/**
 * @param {Function} owner
 * @param {Accessor[]} ofInstances
 * @param {Accessor[]} ofClass
 */
function notePrivateFields(owner, ofInstances, ofClass) {
  privateFields.set(owner.prototype, ofInstances).set(owner, ofClass);
}

/**
 * @param {string} name
 * @param {WeakMap<object, unknown>} map
 */
function noteWeakMap(name, map) {
  if (weakMaps.length < MAX_WEAK_MAPS) weakMaps.push({ name, map });
  return map;
}

function forgetWeakMaps() {
  weakMaps.length = 0;
}

/** @type {(object: object, key: PropertyKey) => any} */
const ownValue = (object, key) => Object.getOwnPropertyDescriptor(object, key)?.value;

/**
 * @param {object | null} prototype
 * @returns {boolean} Whether its instances may have state that cannot be reached.
 */
function hidesState(prototype) {
  if (prototype === null) return false;
  let hides = opaquePrototypes.get(prototype);
  if (hides !== undefined) return hides;
  hides = types.isProxy(prototype) || addsHiddenState(prototype) || hidesState(Object.getPrototypeOf(prototype));
  opaquePrototypes.set(prototype, hides);
  return hides;
}

/** @param {object} prototype */
function addsHiddenState(prototype) {
  if (/Iterator|Generator/.test(String(ownValue(prototype, Symbol.toStringTag)))) return true;
  const owner = ownValue(prototype, "constructor");
  if (typeof owner !== "function" || privateFields.has(prototype)) return false;
  const name = String(ownValue(owner, "name"));
  const source = sourceOf.call(owner);
  if (/\{\s*\[native code\]\s*\}$/.test(source)) return !/^(Object|Array|Map|Set|Date|RegExp|\w*Error)$/.test(name);
  return HANDLES.test(name) || /\bthis\.#[\w$]/.test(source);
}

/** @param {object} object */
function classNameOf(object) {
  for (let at = Object.getPrototypeOf(object); at && !types.isProxy(at); at = Object.getPrototypeOf(at)) {
    const owner = ownValue(at, "constructor");
    if (typeof owner === "function") return nameOf(owner);
  }
  return "";
}

/** @param {Function} value */
function nameOf(value) {
  const name = types.isProxy(value) ? undefined : ownValue(value, "name");
  return typeof name === "string" ? name : "";
}

/** @param {object} object Whether a literal could have made it. */
function isPlain(object) {
  const prototype = Object.getPrototypeOf(object);
  if (!prototype || !Object.hasOwn(prototype, "constructor")) return false;
  return Array.isArray(object)
    ? Array.isArray(prototype)
    : Object.getPrototypeOf(prototype) === null && classNameOf(object) === "Object";
}

/**
 * @param {any} value
 * @returns {Kind}
 */
function kindOf(value) {
  if (value === null || (typeof value !== "object" && typeof value !== "function")) return "primitive";
  // The mocks of node:test are proxies.
  if (types.isProxy(value)) return "opaque";
  if (typeof value === "function") {
    return Object.hasOwn(value, "_isMockFunction") || Object.hasOwn(value, "isSinonProxy") ? "opaque" : "function";
  }
  if (types.isPromise(value) || types.isModuleNamespaceObject(value)) return "shared";
  if (ArrayBuffer.isView(value) || types.isAnyArrayBuffer(value)) return "bytes";
  if (types.isBoxedPrimitive(value)) return "boxed";
  if (Object.getPrototypeOf(value) === URL.prototype) return "url";
  if (hidesState(Object.getPrototypeOf(value))) return isFormatter(value) ? "shared" : "opaque";
  if (Array.isArray(value)) return "array";
  if (types.isMap(value)) return "map";
  if (types.isSet(value)) return "set";
  if (types.isDate(value)) return "date";
  if (types.isRegExp(value)) return "regexp";
  return types.isNativeError(value) ? "error" : "object";
}

/** @param {object} object */
const isFormatter = (object) => String(ownValue(Object.getPrototypeOf(object), Symbol.toStringTag)).startsWith("Intl.");

/** @param {any} value */
function bytesOf(value) {
  if (!ArrayBuffer.isView(value)) return Buffer.from(value);
  return Buffer.from(value.buffer, value.byteOffset, value.byteLength);
}

/**
 * What a built-in object holds apart from its properties. For a map, keys and values take turns.
 * @param {any} object
 * @param {Kind} kind
 * @returns {unknown[]}
 */
function contentsOf(object, kind) {
  switch (kind) {
    case "map":
      return [...Map.prototype.entries.call(object)].flatMap((entry) => entry);
    case "set":
      return [...Set.prototype.values.call(object)];
    case "date":
      return [Date.prototype.getTime.call(object)];
    case "regexp":
      return [RegExp.prototype.toString.call(object)];
    case "bytes":
      return [bytesOf(object).toString("latin1")];
    case "boxed":
      return [object.valueOf()];
    case "url":
      return [object.href];
    default:
      return [];
  }
}

/**
 * @param {any} object
 * @param {Kind} kind
 * @param {any[]} contents As `contentsOf` gives them.
 */
function setContents(object, kind, contents) {
  if (kind === "map") {
    Map.prototype.clear.call(object);
    for (let at = 0; at < contents.length; at += 2) Map.prototype.set.call(object, contents[at], contents[at + 1]);
  } else if (kind === "set") {
    Set.prototype.clear.call(object);
    for (const item of contents) Set.prototype.add.call(object, item);
  } else if (kind === "date") Date.prototype.setTime.call(object, contents[0]);
  else if (kind === "bytes") bytesOf(object).write(contents[0], "latin1");
  else if (kind === "url") object.href = contents[0];
}

/**
 * The keys of the properties that are part of an object's state.
 * @param {object} object
 * @param {Kind} kind
 * @returns {(string | symbol)[]}
 */
function keysOf(object, kind) {
  if (kind === "bytes" || kind === "boxed" || kind === "url") return [];
  if (kind === "function") return Object.keys(object);
  const keys = Reflect.ownKeys(object);
  return kind === "error" ? keys.filter((key) => key !== "stack") : keys;
}

/**
 * @param {object} object
 * @returns {Field[]}
 */
function privateFieldsOf(object) {
  const isClass = typeof object === "function";
  /** @type {Field[]} */
  const fields = [];
  for (let at = isClass ? object : Object.getPrototypeOf(object); at; at = isClass ? null : Object.getPrototypeOf(at)) {
    for (const [name, get, set] of privateFields.get(at) ?? []) {
      try {
        fields.push({ name, value: get(object), set: (value) => set(object, value) });
      } catch {
        // The object is still being constructed, or only inherits from an instance.
      }
    }
  }
  return fields;
}

/**
 * What a person would call the fields of an object, or the items of an array.
 * @param {any} object
 * @param {Kind} kind
 * @returns {Field[]}
 */
function fieldsOf(object, kind) {
  /** @type {Field[]} */
  const fields = [];
  const isLong = kind === "array" && object.length > MAX_ITEMS;
  for (const key of isLong ? Array(MAX_ITEMS).keys() : keysOf(object, kind)) {
    const descriptor = Object.getOwnPropertyDescriptor(object, key);
    if (!descriptor || !("value" in descriptor) || (kind === "array" && key === "length")) continue;
    fields.push({ name: String(key), value: descriptor.value, set: (value) => (object[key] = value) });
  }
  fields.push(...privateFieldsOf(object));
  // For a plain object, such a map is rather a cache.
  if (!weakMaps.length || isPlain(object)) return fields;
  for (const { name, map } of weakMaps) {
    if (map.has(object)) fields.push({ name, value: map.get(object), set: (value) => map.set(object, value) });
  }
  return fields;
}

module.exports = {
  MAX_ITEMS,
  classNameOf,
  contentsOf,
  fieldsOf,
  forgetWeakMaps,
  isPlain,
  keysOf,
  kindOf,
  nameOf,
  notePrivateFields,
  noteWeakMap,
  privateFieldsOf,
  setContents,
  weakMaps,
};
