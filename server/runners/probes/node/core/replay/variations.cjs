// Chooses the inputs of a replay: the recorded calls, and then those calls with one value varied.
//
// Invariant: the choice depends on the calls and the request alone. A variation is data, so it can be applied to the
// same call in another run of the tests.
"use strict";

const { fingerprint } = require("./digest.cjs");
const { contentsOf, fieldsOf, isPlain, kindOf, setContents } = require("./objects.cjs");

/**
 * @typedef {import("./recorder.cjs").Call} Call
 * @typedef {{numbers: number[], strings: string[], as_caller: boolean}} Hints
 * @typedef {"empty" | "first only" | "drop first" | "drop last" | "repeat last" | "reverse" | "new key"} Edit
 * @typedef {{value: unknown} | {edit: Edit} | {donor: string}} Replacement A donor is the key of another call.
 * @typedef {{path: number[], asCaller: boolean} & Replacement} Variation The path counts slots, starting with those of
 *   the call.
 * @typedef {{key: string, variation?: Variation, further?: Variation[]}} Input
 * @typedef {{value: unknown, set(value: unknown): unknown}} Slot
 */

const MAX_DEPTH = 3;
/** How many of an object's slots are varied, and how many of a call's. */
const MAX_WIDTH = 12;
const MAX_SLOTS = 60;
/** How many words and signs of a text are edited. */
const MAX_PIECES = 12;

/**
 * Takes one item of each list in turn.
 * @template T
 * @param {T[][]} lists
 */
function interleave(lists) {
  const longest = Math.max(0, ...lists.map((list) => list.length));
  /** @type {T[]} */
  const all = [];
  for (let index = 0; index < longest; index++) {
    for (const list of lists) if (index < list.length) all.push(list[index]);
  }
  return all;
}

/**
 * @param {any} object
 * @returns {Slot[]}
 */
function slotsOf(object) {
  const kind = kindOf(object);
  if (kind === "object" || kind === "array") return fieldsOf(object, kind);
  if (kind !== "map") return [];
  return [...Map.prototype.entries.call(object)].map(([key, value]) => ({
    value,
    set: (other) => Map.prototype.set.call(object, key, other),
  }));
}

/**
 * The class of an instance, whose fields a caller sets through the constructor.
 * @param {any} value
 */
function classOf(value) {
  return kindOf(value) === "object" && !isPlain(value) ? Object.getPrototypeOf(value).constructor : undefined;
}

/**
 * Whether its constructor makes this very instance from its fields.
 * @param {unknown} instance
 */
function isConstructible(instance) {
  const fields = slotsOf(instance).map((slot) => slot.value);
  return fingerprint(Reflect.construct(classOf(instance), fields)) === fingerprint(instance);
}

/**
 * The slots of a call, nearest first. The receiver comes after the arguments.
 * @param {{args: unknown[], receiver: unknown}} call
 * @param {boolean} asCaller
 */
function placesOf({ args, receiver }, asCaller) {
  // A receiver without a class is a module, or the like.
  const values = asCaller && !classOf(receiver) ? args : [...args, receiver];
  const places = values.map((value, index) => ({ path: [index], value }));
  const seen = new Set();
  for (const { path, value } of places) {
    if (path.length > MAX_DEPTH || places.length > MAX_SLOTS || seen.has(value)) continue;
    if (asCaller && classOf(value) && classOf(value).length !== slotsOf(value).length) continue;
    seen.add(value);
    for (const [index, slot] of slotsOf(value).slice(0, MAX_WIDTH).entries()) {
      places.push({ path: [...path, index], value: slot.value });
    }
  }
  return places;
}

/** @param {number} number */
const withNeighbours = (number) => [number, number + 1, number - 1];

/**
 * @param {number} value
 * @param {number[]} hints
 * @param {number[]} others The other numbers of the call.
 */
function numbersFor(value, hints, others) {
  const near = [value + 1, value - 1, 0, 1, value * 2, -value, 2];
  const all = interleave([near, hints.flatMap(withNeighbours), others.flatMap(withNeighbours)]);
  return all
    .filter((it) => (Number.isInteger(value) ? Number.isInteger(it) : Number.isFinite(it)))
    .map((it) => it || 0);
}

/**
 * @param {string} value
 * @param {string[]} hints
 */
function stringsFor(value, hints) {
  const characters = [...value];
  const shorter = [characters.slice(0, -1).join(""), characters.slice(1).join(""), characters[0] ?? "a"];
  return interleave([["", ...shorter, value.toUpperCase(), value.toLowerCase(), ` ${value} `, value + value], hints]);
}

/**
 * With something put at an end, and with one word or sign dropped, doubled or replaced.
 * @param {string} value
 * @param {Hints} hints
 */
function editedTexts(value, hints) {
  const atEnds = [...hints.strings, " ", "\n", "0", "\u00e9"].flatMap((it) => [value + it, it + value]);
  const pieces = [...value.matchAll(/\d+|\p{L}+|\s+|./gsu)];
  const step = Math.floor(pieces.length / MAX_PIECES) + 1;
  const byPiece = [];
  for (const { 0: text, index } of pieces.filter((_, number) => number % step === 0)) {
    const otherCase = text === text.toUpperCase() ? text.toLowerCase() : text.toUpperCase();
    const others = /^\d/.test(text) ? numbersFor(Number(text), hints.numbers, []) : [otherCase, ...hints.strings];
    byPiece.push(
      ["", text + text, ...others].map((it) => value.slice(0, index) + it + value.slice(index + text.length)),
    );
  }
  return interleave([atEnds, interleave(byPiece)]);
}

/**
 * @param {any} value
 * @param {Hints} hints
 * @param {number[]} numbers
 * @returns {Replacement[]} The most telling come first.
 */
function replacementsFor(value, hints, numbers) {
  /** @param {unknown[]} values */
  const replacements = (values) => [...new Set(values)].filter((it) => it !== value).map((it) => ({ value: it }));
  if (typeof value === "boolean") return replacements([!value]);
  if (typeof value === "string") {
    return replacements(
      interleave([stringsFor(value, hints.strings), hints.as_caller ? editedTexts(value, hints) : []]),
    );
  }
  if (typeof value === "number")
    return replacements(
      numbersFor(
        value,
        hints.numbers,
        numbers.filter((it) => it !== value),
      ),
    );
  if (typeof value === "bigint") {
    const bounds = hints.numbers.filter(Number.isInteger).flatMap(withNeighbours).map(BigInt);
    return replacements(interleave([[value + 1n, value - 1n, 0n, 1n, value * 2n, -value, 2n], bounds]));
  }
  const kind = kindOf(value);
  if (kind === "object") return isPlain(value) && Object.keys(value).length ? [{ edit: "new key" }] : [];
  if (kind !== "array" && kind !== "map" && kind !== "set") return [];
  /** @type {Edit[]} */
  const edits = ["empty", "first only", "drop last", "reverse", "drop first"];
  if (kind === "array") edits.splice(3, 0, "repeat last");
  if (kind === "map" && typeof contentsOf(value, kind).at(-2) === "string") edits.splice(3, 0, "new key");
  return edits.map((edit) => ({ edit }));
}

/**
 * @param {Call} call As it was recorded.
 * @param {Call[]} calls
 * @param {Hints} hints
 * @returns {Input[]}
 */
function variationsOf(call, calls, hints) {
  const asCaller = hints.as_caller;
  const places = placesOf(call, asCaller);
  const numbers = places.map(({ value }) => value).filter((value) => typeof value === "number");
  const lists = places.map(({ path, value }) => {
    const isArgument = path.length === 1 && path[0] < call.args.length;
    const donors = isArgument ? calls.filter((other) => other !== call && path[0] < other.args.length) : [];
    const own = replacementsFor(value, hints, numbers);
    /** @type {Replacement[]} */
    const borrowed = donors.map((other) => ({ donor: other.key }));
    // The values of other calls are many, and each is tried in its own call already.
    const all = [...own.slice(0, 3), ...interleave([borrowed, own.slice(3)])];
    return all.map((replacement) => ({ key: call.key, variation: { path, asCaller, ...replacement } }));
  });
  return interleave(lists);
}

/**
 * @param {any} value
 * @returns {Replacement[]} The largest steps come first.
 */
function simpler(value) {
  const kind = kindOf(value);
  if (kind === "array" || kind === "map" || kind === "set") {
    return [{ edit: "empty" }, { edit: "first only" }, { edit: "drop first" }, { edit: "drop last" }];
  }
  if (kind === "object" && isPlain(value)) {
    const entries = Object.entries(value);
    return entries.map((gone) => ({ value: Object.fromEntries(entries.filter((entry) => entry !== gone)) }));
  }
  if (Number.isInteger(value)) return [0, 1, Math.trunc(value / 10)].map((it) => ({ value: it }));
  const letters = typeof value === "string" ? [...value] : [];
  const shorter = [];
  for (let size = letters.length; size > 0 && shorter.length < 4 * MAX_SLOTS; size >>= 1) {
    for (let start = 0; start < letters.length; start += size) {
      shorter.push({ value: [...letters.slice(0, start), ...letters.slice(start + size)].join("") });
    }
  }
  return shorter;
}

/**
 * The inputs that are one step simpler.
 * @param {Input} input
 * @param {{args: unknown[], receiver: unknown}} arranged Its values.
 * @returns {Input[]}
 */
function reductionsOf(input, arranged) {
  return placesOf(arranged, true).flatMap(({ path, value }) =>
    simpler(value).map((replacement) => {
      const step = { path, asCaller: true, ...replacement };
      return input.variation ? { ...input, further: [...(input.further ?? []), step] } : { ...input, variation: step };
    }),
  );
}

/**
 * More inputs than a replay has room for, the most telling first. Some may turn out equal, or impossible.
 * @param {Call[]} calls
 * @param {Hints} hints
 * @returns {Input[]}
 */
function variedInputs(calls, hints) {
  const lists = calls.map((call) => {
    call.snapshot.restore();
    return variationsOf(call, calls, hints);
  });
  return interleave(lists);
}

/**
 * @template T
 * @param {T[]} items
 * @param {Exclude<Edit, "new key">} edit
 */
function edited(items, edit) {
  switch (edit) {
    case "empty":
      return [];
    case "first only":
      return items.slice(0, 1);
    case "drop first":
      return items.slice(1);
    case "drop last":
      return items.slice(0, -1);
    case "repeat last":
      return [...items, ...items.slice(-1)];
    case "reverse":
      return items.toReversed();
  }
}

/**
 * Repeats the last entry of a map or a plain object under another key.
 * @param {any} collection
 */
function addKey(collection) {
  if (kindOf(collection) === "map") {
    const [key, value] = contentsOf(collection, "map").slice(-2);
    Map.prototype.set.call(collection, `${key}2`, value);
    return;
  }
  const last = fieldsOf(collection, "object").at(-1);
  if (last) collection[`${last.name}2`] = last.value;
}

/**
 * @param {any} collection
 * @param {Edit} edit
 */
function applyEdit(collection, edit) {
  const kind = kindOf(collection);
  if (edit === "new key") addKey(collection);
  else if (kind === "map")
    setContents(collection, kind, edited([...Map.prototype.entries.call(collection)], edit).flat());
  else if (kind === "set") setContents(collection, kind, edited(contentsOf(collection, kind), edit));
  else {
    const items = edited(Array.from(collection), edit);
    collection.length = items.length;
    Object.assign(collection, items);
  }
}

/**
 * Varies the objects of a call in place. Throws for one that is frozen, or that no caller could have made.
 * @param {{args: unknown[], receiver: unknown}} call
 * @param {Variation} variation
 * @param {Call | undefined} donor
 * @returns {unknown[]} The arguments.
 */
function vary(call, variation, donor) {
  const args = [...call.args];
  const [index, ...inner] = variation.path;
  /** @type {Slot} */
  let slot = { value: index < args.length ? args[index] : call.receiver, set: (value) => (args[index] = value) };
  const owners = [];
  for (const step of inner) {
    owners.push(slot.value);
    slot = slotsOf(slot.value)[step];
  }
  if ("edit" in variation) applyEdit(slot.value, variation.edit);
  else slot.set("value" in variation ? variation.value : donor?.args[index]);
  if (variation.asCaller && !owners.filter(classOf).every(isConstructible)) throw new Error("no caller's input");
  return args;
}

module.exports = { interleave, reductionsOf, variedInputs, vary };
