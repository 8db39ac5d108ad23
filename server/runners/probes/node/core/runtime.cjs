// What instrumented code talks to: it collects lines and values, and stops a loop that has run past its limit.
//
// Invariant: project code cannot tell. `__rg` is no property of the global object, and functions and stack traces
// show the code as it was.
"use strict";

const path = require("node:path");
const { fileURLToPath } = require("node:url");
const vm = require("node:vm");
const { folder, fs, now, waited } = require("./channel.cjs");
const { restore } = require("./instrument.cjs");
const { describeValue } = require("./values.cjs");

/** Loop rounds and calls between two looks at the clock. */
const TANK = 2000;
const LAST_VISITS = 4;
/** The milliseconds that describing one line's values may take in all, as the line may be in a hot loop. */
const MAX_DESCRIBING = 300;

/**
 * @typedef {Map<string, Set<number>>} Coverage
 * @typedef {{file: string, lines: [string, number][][], shifts: [number, number, number][]}} Table
 * @typedef {{file: string, line: number, names: string[]}} Watch
 */

/** @type {{hits: Uint8Array, table: Table}[]} */
const counted = [];
/** @type {Map<string, Table>} */
const tables = new Map();
let [deadline, allowance, burnt] = [Infinity, Infinity, 0];
/** How long the run had waited for a processor when the limit began. */
let waitedBefore = 0;

const hasTimeLeft = () => now() <= deadline || now() - (waited() - waitedBefore) <= deadline;

/** @param {string} key */
const tablePath = (key) => path.join(folder, `${key}.table`);

/**
 * Code may have been instrumented by another thread or process, so its table is read when it first runs.
 * @param {string} key
 */
function startCounting(key) {
  /** @type {Table} */
  const table = JSON.parse(fs.readFileSync(tablePath(key), "utf8"));
  const value = new Uint8Array(table.lines.length);
  counted.push({ hits: value, table });
  tables.set(table.file, table);
  Object.defineProperty(runtime.counters, key, { value });
  return value;
}

const runtime = {
  fuel: TANK,
  counters: Object.create(new Proxy({}, { get: (_, key) => startCounting(String(key)) })),
  /** @type {Error | undefined} Why the running test was stopped, even if it caught the error. */
  stopped: undefined,
  /** @type {Set<string>} The files whose current text has been evaluated in this trial. */
  evaluated: new Set(),
  /** @type {Watch[]} */
  watch: [],
  /** @type {{spent: number, kept: {order: number, file: string, line: number, values: object[]}[]}[]} */
  visits: [],
  /** @type {((file: string) => {import: Function}) | undefined} */
  importer: undefined,
  /** @type {object | undefined} What code that is rewritten for a replay calls. */
  replay: undefined,

  refuel() {
    burnt += TANK;
    if (runtime.stopped?.name !== "Timeout" && burnt <= allowance && hasTimeLeft()) return void (runtime.fuel = TANK);
    throw runtime.stop("Timeout", "did not end within its time limit");
  },

  /**
   * @param {string} name
   * @param {string} message
   */
  stop(name, message) {
    return (runtime.stopped ??= Object.assign(new Error(message), { name }));
  },

  /**
   * @param {number} index
   * @param {(name: string) => unknown} evaluate
   */
  visit(index, evaluate) {
    const seen = (runtime.visits[index] ??= { spent: 0, kept: [] });
    if (!runtime.watch[index] || describing || seen.spent > MAX_DESCRIBING) return;
    const [{ file, line, names }, began] = [runtime.watch[index], now()];
    describing = true;
    const values = names.flatMap((name) => describeValue(name, evaluate) ?? []);
    describing = false;
    if (seen.kept.push({ order: began, file, line, values }) > 1 + LAST_VISITS) seen.kept.splice(1, 1);
    seen.spent += now() - began;
    deadline += now() - began;
  },
};
/** A getter that is being described may pass the watched line itself. */
let describing = false;

/**
 * Starts a new limit.
 * @param {number} milliseconds
 * @param {number} [steps]
 * @param {number} [waitedSoFar] What `waited` has lately given.
 * @returns The steps taken, and the reason to stop, under the limit before.
 */
function limit(milliseconds, steps = Infinity, waitedSoFar = milliseconds < Infinity ? waited() : 0) {
  const used = { steps: burnt, stopped: runtime.stopped };
  [deadline, allowance, burnt, runtime.fuel, runtime.stopped] = [now() + milliseconds, steps, 0, TANK, undefined];
  waitedBefore = waitedSoFar;
  return used;
}

/**
 * Moves the lines that have run since the last call into each of `targets`.
 * @param {Coverage[]} targets
 */
function drain(targets) {
  for (const { hits, table } of counted) {
    for (let at = hits.indexOf(1); at >= 0; at = hits.indexOf(1, at + 1)) {
      hits[at] = 0;
      for (const [file, line] of table.lines[at]) {
        for (const target of targets) target.set(file, (target.get(file) ?? new Set()).add(line));
      }
    }
  }
}

/**
 * @param {NodeJS.CallSite} site
 * @returns {NodeJS.CallSite} The call site with the column that it has in the code as it was.
 */
function unshifted(site) {
  const [name, line, shifted] = [site.getFileName?.(), site.getLineNumber?.(), site.getColumnNumber?.()];
  const table = name && tables.get(name.startsWith("file:") ? fileURLToPath(name) : name);
  if (!table || !shifted) return site;
  /** @type {(row: number | null, column: number) => number} */
  const unshift = (row, column) => {
    for (const [at, start, length] of table.shifts) {
      if (at === row && start < column - 1) column = Math.max(start + 1, column - length);
    }
    return column;
  };
  const column = unshift(line, shifted);
  // Source map libraries copy a site by the methods of its prototype.
  const methods = Object.getOwnPropertyNames(Object.getPrototypeOf(site)).map((method) => [
    method,
    () => Reflect.get(site, method).call(site),
  ]);
  return Object.create({
    ...Object.fromEntries(methods),
    getColumnNumber: () => column,
    // Node.js looks up a function's original name here.
    getEnclosingColumnNumber: () => unshift(site.getEnclosingLineNumber(), site.getEnclosingColumnNumber() ?? 0),
    toString: () => String(site).replace(`:${line}:${shifted}`, `:${line}:${column}`),
  });
}

/** @type {WeakMap<object, ErrorConstructor>} */
const realms = new WeakMap();
const formatters = new WeakSet();
/** @type {WeakRef<any>[]} */
const globals = [];

/** The global objects of the realms that have been entered and are still in use. */
const realmGlobals = () => globals.flatMap((global) => global.deref() ?? []);

/**
 * Makes a realm ready for instrumented code. Runners set their stack formatter late, so each call wraps it again.
 * @param {vm.Context} [context] The main realm if there is none.
 */
function enter(context) {
  let Errors = realms.get(context ?? globalThis);
  if (!Errors) {
    const script = new vm.Script("let __rg; (runtime) => ((__rg = runtime), [Error, Function.prototype, globalThis])");
    const [errors, functions, global] = (context ? script.runInContext(context) : script.runInThisContext())(runtime);
    functions.toString = new Proxy(functions.toString, {
      apply: (show, self) => restore(Reflect.apply(show, self, [])),
    });
    globals.push(new WeakRef(global));
    realms.set(context ?? globalThis, (Errors = /** @type {ErrorConstructor} */ (errors)));
  }
  const format = Errors.prepareStackTrace;
  if (!format || formatters.has(format)) return;
  Errors.prepareStackTrace = (error, sites) => format(error, tables.size ? sites.map(unshifted) : sites);
  formatters.add(Errors.prepareStackTrace);
}

/**
 * A test that ends its process fails, and the others go on.
 * @param {() => boolean} isTesting
 */
function catchExit(isTesting) {
  const exit = process.exit.bind(process);
  process.exit = (code) => {
    if (!isTesting()) return exit(code);
    throw runtime.stop("Crash", `process.exit(${code ?? ""}) was called`);
  };
  return exit;
}

module.exports = { catchExit, drain, enter, limit, realmGlobals, runtime, tablePath };
