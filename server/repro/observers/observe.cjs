// Runs a report's statements one at a time and tells what each gave.
//
// It runs inside a scratch test, whose failure messages carry the answer back in parts. The scratch test may be a
// module of either kind, so it passes in the built-in modules.

/**
 * @typedef {() => any[] | Promise<any[]>} Thunk Its value is in a list, so that a promise is not awaited unasked.
 * @typedef {{ run: Thunk, direct: boolean, shown: boolean, values: [number, Thunk][] }} Step
 * @typedef {{ objects: number, hidden?: boolean, classes?: boolean }} Notes
 */

/**
 * @param {{ imports: (() => Promise<void>)[], steps: Step[], variables: () => object, seconds: number }} plan
 * @param {typeof import("util")} util
 * @param {typeof import("vm")} vm
 */
async function observe(plan, util, vm) {
  const MAX_TEXT = 3000;
  const MAX_OBJECTS = 500;
  /** @param {any} value */
  const isObject = (value) => typeof value === "object" && value !== null;
  /** @param {any} value */
  const className = (value) => (isObject(value) ? (value.constructor?.name ?? "") : typeof value);
  /** @param {any} value */
  const show = (value) => util.inspect(value, { depth: 8, breakLength: Infinity }).slice(0, MAX_TEXT);
  /** @param {any} error */
  const describeError = (error) => {
    const kinds = [String(error?.name ?? "Error")];
    for (let at = isObject(error) && Object.getPrototypeOf(error); at; at = Object.getPrototypeOf(at)) {
      kinds.push(className(at));
    }
    return { kinds, message: String(error?.message ?? error).slice(0, 500) };
  };

  /** @param {any} value */
  function describe(value) {
    const shapes = {
      none: value === null || value === undefined,
      bool: typeof value === "boolean",
      int: Number.isInteger(value) || typeof value === "bigint",
      float: typeof value === "number",
      text: typeof value === "string",
      list: Array.isArray(value),
      callable: typeof value === "function",
      iterator: typeof value?.next === "function" && Symbol.iterator in value,
      collection: ["Object", "", "Map", "Set"].includes(className(value)),
      object: true,
    };
    return { shape: Object.entries(shapes).find(([, holds]) => holds)?.[0], class: className(value) };
  }

  /**
   * The data in a value, without its prototypes.
   * @param {any} value
   * @param {Notes} notes is told what that leaves out
   * @param {object[]} seen
   * @returns {unknown}
   */
  function data(value, notes, seen = []) {
    if (typeof value === "function") notes.hidden = true;
    if (!isObject(value)) return value;
    if (seen.includes(value)) return "circular";
    if (++notes.objects > MAX_OBJECTS) return (notes.hidden = true);
    const name = className(value);
    const inner = (/** @type {unknown} */ part) => data(part, notes, [...seen, value]);
    if (["Date", "RegExp", "URL"].includes(name)) return { [name]: String(value.toJSON?.() ?? value) };
    if (name === "Map" || name === "Set") return { [name]: Array.from(value, inner) };
    if (Array.isArray(value)) return Array.from(value, inner);
    notes.classes ||= name !== "Object";
    const keys = Reflect.ownKeys(value).filter((key) => Object.getOwnPropertyDescriptor(value, key)?.enumerable);
    notes.hidden ||= name !== "Object" && (keys.length === 0 || String(value.constructor).includes("#"));
    return Object.fromEntries(keys.map((key) => [key, inner(Object.getOwnPropertyDescriptor(value, key)?.value)]));
  }

  function states() {
    /** @type {(entry: [string, unknown]) => [string, unknown]} */
    const read = ([name, value]) => {
      /** @type {Notes} */
      const notes = { objects: 0 };
      const content = data(value, notes);
      return [name, notes.hidden ? {} : util.inspect(content, { depth: null })];
    };
    return new Map(Object.entries(plan.variables()).map(read));
  }

  /**
   * The `vm` limit stops a loop, and the timer stops the wait for a promise that never settles.
   * @param {Thunk} run
   * @returns {Promise<any[]>}
   */
  async function bounded(run) {
    const timeout = plan.seconds * 1000;
    const late = Object.assign(new Error("did not end"), { name: "Timeout" });
    let timer;
    try {
      const limit = new Promise((_, reject) => (timer = setTimeout(reject, timeout, late)));
      return await Promise.race([vm.runInNewContext("run()", { run }, { timeout }), limit]);
    } catch (/** @type {any} */ error) {
      throw error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? late : error;
    } finally {
      clearTimeout(timer);
    }
  }

  /** @param {Step} step */
  async function take(step) {
    /** @type {Record<string, any>} */
    const record = { values: [] };
    const before = states();
    /** @type {any} */
    let value;
    try {
      [value] = await bounded(step.run);
      record.awaited =
        step.direct && (util.types.isPromise(value) || (step.shown && typeof value?.then === "function"));
      if (record.awaited) [value] = await bounded(async () => [await value]);
      Object.assign(record, describe(value));
      if (record.shape === "iterator" && step.direct && step.shown) [value] = await bounded(() => [[...value]]);
      const printable = isObject(value) && typeof value.toString === "function" && !Array.isArray(value);
      /** @type {Notes} */
      const notes = { objects: 0 };
      data(value, notes);
      record.classes = Boolean(notes.classes);
      record.repr = show(value);
      record.text = printable || !isObject(value) ? String(value).slice(0, MAX_TEXT) : record.repr;
      record.truthy = Boolean(value);
    } catch (error) {
      record.error = describeError(error);
    }
    const after = states();
    record.changed = [...before.keys()].filter((name) => before.get(name) !== after.get(name));
    for (const [claim, evaluate] of step.values) {
      const others = await bounded(evaluate).catch(() => []);
      /** @param {unknown} other */
      const equal = (other) => util.isDeepStrictEqual(data(value, { objects: 0 }), data(other, { objects: 0 }));
      record.values.push(...others.map((other) => ({ claim, equal: equal(other), ...describe(other) })));
    }
    return record;
  }

  /** @type {{ imports: unknown[], steps: unknown[] }} */
  const answer = { imports: [], steps: [] };
  for (const load of plan.imports) answer.imports.push(await load().then(() => null, describeError));
  for (const step of plan.steps) answer.steps.push(await take(step));
  return Buffer.from(JSON.stringify(answer)).toString("base64");
}

module.exports = observe;
