// The request, the adapter's plan, and the way back to redgreen.
//
// Invariant: it works while tests fake the file system, the clock or the environment, as it keeps the real ones.
"use strict";

const path = require("node:path");

const fs = { ...require("node:fs") };
const { stringify } = JSON;
const { uptime } = process;
const folder = process.env.REDGREEN_CHANNEL ?? "";

/** @param {string} name */
const read = (name) => JSON.parse(fs.readFileSync(path.join(folder, name), "utf8"));

/**
 * @type {{mode: "cold" | "worker", root: string, workspace: string, cache: string, cache_is_writable: boolean,
 *   tests: string[] | null, skip: string[], coverage: boolean, all_checks: boolean, seed: number, timeout_ms: number,
 *   conditions: {random: number | null, clock: number | null}, writes_snapshots: boolean}}
 */
const request = read("request.json");

/**
 * `dir` is the project's folder, `home` the package that brings the runner, and `args` what the script passes to it.
 * `nested` lists the projects below it, which run on their own. `packages` names the workspace's own packages, and `built` says that some of what runs is compiled first.
 * `coverage` has the script's options for measuring coverage, in a run that checks thresholds.
 * @type {{dir: string, home: string, args: string[], coverage: string[], nested: string[], packages: string[], built: boolean}}
 */
const plan = read("plan.json");

/** @type {number | undefined} */
let log;

/** Process ids will not do: threads share one, and each step of a run has a namespace of its own. */
const unique = `${process.hrtime.bigint()}-${Math.random().toString(36).slice(2)}`;

/**
 * Half a surrogate pair is not UTF-8, and would cost the whole message.
 * @param {object} message
 */
function encode(message) {
  const whole = stringify(message).replace(/\\\\|\\ud[89a-f]../g, (escape) => (escape.length > 2 ? "\ufffd" : escape));
  return `${whole}\n`;
}

/**
 * @param {number} descriptor
 * @param {object} message
 */
function write(descriptor, message) {
  const bytes = Buffer.from(encode(message));
  for (let done = 0; done < bytes.length;) done += fs.writeSync(descriptor, bytes, done);
}

/** @param {object} message */
function send(message) {
  if (request.mode !== "cold") return;
  log ??= fs.openSync(path.join(folder, `${unique}.jsonl`), "a");
  write(log, message);
}

/**
 * The name of a file in messages; nothing for a dependency or a file outside the tree.
 * @param {string} file
 */
function relative(file) {
  if (!file.startsWith(`${request.root}/`)) return undefined;
  const name = file.slice(request.root.length + 1);
  return /(^|\/)(node_modules\/|\.yarn\/|\.pnp\.)/.test(name) ? undefined : name;
}

/** @param {string} name */
const absolute = (name) => path.join(request.root, name);

/** In milliseconds. */
const now = () => uptime() * 1000;

const WAITED_DIGITS = 15;
/** @type {number | undefined} */
let waits;

/** The milliseconds for which the run has only waited for a processor, as redgreen sees from outside. */
function waited() {
  waits ??= fs.openSync(path.join(folder, "waited"), "r");
  const digits = Buffer.alloc(WAITED_DIGITS);
  fs.readSync(waits, digits, 0, WAITED_DIGITS, 0);
  return Number(digits.toString());
}

/** As `now`, without the time that was spent waiting for a processor. */
const ownTime = () => now() - waited();

/** The seed of whatever a runner shuffles. Runners take 0 for no seed, and nothing above 31 bits. */
const shuffleSeed = (request.seed % (2 ** 31 - 1)) + 1;

module.exports = {
  absolute,
  folder,
  fs,
  now,
  ownTime,
  plan,
  relative,
  request,
  send,
  shuffleSeed,
  unique,
  waited,
  write,
};
