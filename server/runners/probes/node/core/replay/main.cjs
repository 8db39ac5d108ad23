// Answers a trial that asks for a replay: records the calls of one function, and runs its versions on them.
//
// The tests run once, with all versions merged into their code, and the calls are replayed after that. They run again
// for calls that then end otherwise than in their tests, which are replayed on the spot, with the mocks in force, and
// for each version that cannot be merged, such as one with another constant.
//
// Invariant: a version has a result only from a run in which its change was in effect.
"use strict";

const { setImmediate } = require("node:timers");
const { ownTime } = require("../channel.cjs");
const { limit } = require("../runtime.cjs");
const { LOADED, hooks } = require("./hooks.cjs");
const { isolate } = require("./isolation.cjs");
const { forgetWeakMaps } = require("./objects.cjs");
const { Program } = require("./program.cjs");
const { Recorder } = require("./recorder.cjs");
const { Replayer, perform } = require("./run.cjs");
const { reductionsOf, variedInputs } = require("./variations.cjs");
const { codeOfVersion, load } = require("./versions.cjs");

/**
 * @typedef {import("../worker.cjs").TrialRuns} Runs
 * @typedef {import("../worker.cjs").Change} Change
 * @typedef {import("./recorder.cjs").Call} Call
 * @typedef {import("./run.cjs").Row} Row
 * @typedef {import("./variations.cjs").Input} Input
 * @typedef {import("./program.cjs").Signature} Signature
 * @typedef {InstanceType<typeof Program>} MergedProgram
 * @typedef {InstanceType<typeof Replayer>} CallReplayer
 * @typedef {"ok" | "invalid" | "unsupported"} Status
 * @typedef {{file: string, line: number, name: string, versions: Change[][], numbers: number[], strings: string[],
 *   inputs: number, time_ms: number, call_ms: number, as_caller: boolean}} Request
 */
/**
 * @template T
 * @typedef {import("./run.cjs").Task<T>} Task
 */

/** The milliseconds after which no further version is compiled, and none is given a run of its own. */
const MAX_COMPILING = 2000;
const MAX_SEPARATE_RUNS = 2000;
/** How many inputs are shrunk, and the share of the request's time that each gets on top. */
const MAX_SHRUNK = 2;
const SHRINKING_SHARE = 0.4;

/**
 * How the versions end on an input, if they differ on it.
 * @param {Row} row
 */
function differenceIn({ isSteady, results }) {
  const all = [...results.values()];
  const differs = isSteady && all.some((result) => result.digest !== all[0].digest);
  return differs ? all.map((result) => `${result.kind} ${result.raised}`).join() : undefined;
}

/**
 * Where a line of a file is once some changes are made.
 * @param {Request} request
 * @param {Change[]} changes
 */
function shiftedLine({ file, line }, changes) {
  const change = changes.find((it) => it.file === file);
  if (!change || change.first >= line) return line;
  if (change.last >= line) return change.first;
  return line + (change.text.match(/\r\n?|\n/g)?.length ?? 0) - (change.last - change.first + 1);
}

/** The code for one set of changes, which the tests can be run on to record calls. */
class Session {
  /**
   * @param {Runs} runs
   * @param {Request} request
   * @param {Change[]} changes
   * @param {MergedProgram} program
   * @param {Signature} signature
   */
  constructor(runs, request, changes, program, signature) {
    this.runs = runs;
    this.request = request;
    this.changes = changes;
    this.program = program;
    this.signature = signature;
  }

  /**
   * @param {(call: Call, replayer: CallReplayer) => Task<void>} [onCall] Runs before the test's own call.
   */
  async record(onCall) {
    const { runs, request } = this;
    const recorder = new Recorder(this.signature, [...runs.files.values()].flat());
    const replayer = new Replayer(this.signature, recorder.calls, request.call_ms);
    const extraTime = onCall ? request.time_ms + request.call_ms * request.versions.length : 0;
    if (onCall) {
      recorder.onCall = (call) => {
        const resume = () => void limit(runs.timeout + extraTime);
        const pending = perform(replayer.isolated(onCall(call, replayer)));
        return pending ? pending.then(resume) : resume();
      };
    }
    forgetWeakMaps();
    hooks.intercept = (invocation) => recorder.intercept(invocation);
    try {
      const reply = await runs.runTests(this.changes, (code, path) => this.program.codeFor(code, path), extraTime);
      return { reply, recorder, replayer };
    } finally {
      hooks.intercept = undefined;
      recorder.inside.disable();
    }
  }
}

/** The inputs of a replay, and what has come of them. */
class Table {
  /** @param {Request} request */
  constructor(request) {
    this.request = request;
    /** @type {Input[]} All that might be run, the most telling first. */
    this.planned = [];
    /** @type {Map<Input, Row>} */
    this.rows = new Map();
    /** @type {Set<string>} */
    this.seen = new Set();
    /** @type {Set<string>} The keys of the calls that must be replayed in their tests. */
    this.needContext = new Set();
    /** @type {Set<string>} The keys of the calls that do not repeat their result. */
    this.unsteady = new Set();
  }

  /**
   * Adds rows, for a share of the request's inputs and time.
   * @param {CallReplayer} replayer
   * @param {Input[]} inputs
   * @param {number[]} versions
   * @param {number} share
   * @returns {Task<void>}
   */
  *addRows(replayer, inputs, versions, share) {
    const deadline = ownTime() + this.request.time_ms * share;
    const wanted = Math.min(this.rows.size + Math.ceil(this.request.inputs * share), this.request.inputs);
    for (const input of inputs) {
      if (this.rows.size >= wanted || ownTime() > deadline) return;
      // What made the call unsteady, such as a mock's one answer, may be used up, and then its variations seem steady.
      if (this.unsteady.has(input.key)) continue;
      const row = yield* replayer.row(input, versions, this.seen);
      if (!row) continue;
      this.rows.set(input, row);
      if (!row.isSteady && !input.variation) this.unsteady.add(input.key);
    }
  }

  /**
   * For each way in which the versions differ, looks for a shorter input that shows it.
   * @param {CallReplayer} replayer
   * @param {number[]} versions
   * @returns {Task<void>}
   */
  *shrink(replayer, versions) {
    const differing = [...this.rows].filter(([, row]) => differenceIn(row));
    differing.sort(([, a], [, b]) => b.call.text.length - a.call.text.length);
    const shortest = new Map(differing.map((entry) => [differenceIn(entry[1]), entry]));
    for (const start of [...shortest.values()].slice(0, MAX_SHRUNK)) {
      const deadline = ownTime() + this.request.time_ms * SHRINKING_SHARE;
      /** @type {[Input, Row] | undefined} */
      let best = start;
      while (best) best = yield* this.addShorter(replayer, best, versions, deadline);
    }
  }

  /**
   * @param {CallReplayer} replayer
   * @param {[Input, Row]} best
   * @param {number[]} versions
   * @param {number} deadline
   * @returns {Task<[Input, Row] | undefined>} An input that is one step simpler, and differs in the same way.
   */
  *addShorter(replayer, [input, known], versions, deadline) {
    const arranged = replayer.arrange(input);
    if (!arranged) return undefined;
    for (const simpler of reductionsOf(input, { args: arranged.args, receiver: arranged.call.receiver })) {
      if (ownTime() > deadline) break;
      const row = yield* replayer.row(simpler, versions, this.seen);
      if (row && differenceIn(row) === differenceIn(known) && row.call.text.length < known.call.text.length) {
        this.planned.push(simpler);
        this.rows.set(simpler, row);
        return [simpler, row];
      }
    }
    return undefined;
  }

  /**
   * Adds the results of a version that has been loaded by itself.
   * @param {CallReplayer} replayer
   * @param {(key: string) => boolean} isWanted
   * @param {number} version
   * @param {number} deadline
   * @returns {Task<void>}
   */
  *addColumn(replayer, isWanted, version, deadline) {
    for (const [input, row] of this.rows) {
      if (!isWanted(input.key) || ownTime() > deadline) continue;
      const own = yield* replayer.row(input, [LOADED]);
      const result = own?.results.get(LOADED);
      if (!own || !result) continue;
      row.results.set(version, result);
      if (version === 0) row.isSteady &&= own.isSteady;
    }
  }
}

/**
 * Plans the inputs, and runs those whose calls do not need their tests around them.
 * @param {Table} table
 * @param {CallReplayer} replayer
 * @param {Call[]} calls
 * @param {number[]} versions
 * @returns {Task<void>}
 */
function* replayAfterTests(table, replayer, calls, versions) {
  const deadline = ownTime() + table.request.time_ms;
  const checked = [];
  for (const call of calls) {
    if (ownTime() > deadline) break;
    if (!(yield* replayer.isFaithful(call))) table.needContext.add(call.key);
    checked.push(call);
  }
  table.planned = [...checked.map(({ key }) => ({ key })), ...variedInputs(checked, table.request)];
  const inputs = table.planned.filter(({ key }) => !table.needContext.has(key));
  yield* table.addRows(replayer, inputs, versions, 1 - table.needContext.size / (checked.length || 1));
  if (table.request.as_caller) yield* table.shrink(replayer, versions);
}

/**
 * @param {Table} table
 * @param {Session} session
 * @param {number[]} versions
 */
async function replayInTests(table, session, versions) {
  const share = 1 / table.planned.filter(({ variation }) => !variation).length;
  await session.record(function* (call, replayer) {
    if (!table.needContext.has(call.key)) return;
    const inputs = table.planned.filter(({ key }) => key === call.key);
    yield* table.addRows(replayer, inputs, versions, share);
  });
}

/**
 * Loads a version that cannot be merged, and runs the inputs whose calls the tests make of it too.
 * @param {Table} table
 * @param {Runs} runs
 * @param {number} version
 * @param {number} deadline
 * @returns {Promise<Status>}
 */
async function replaySeparately(table, runs, version, deadline) {
  const { request, needContext } = table;
  const changes = request.versions[version];
  const program = new Program(await load(runs, changes, [request.file]));
  const signature = program.select({ ...request, line: shiftedLine(request, changes) }) && program.finish();
  if (!signature) return "unsupported";
  const session = new Session(runs, request, changes, program, signature);
  const { reply, replayer } = await session.record();
  if (reply.outcome === "invalid") return "invalid";
  const isLoaded = (/** @type {Change} */ { file }) => runs.wasLoaded(file);
  if (reply.outcome === "unsupported" || !changes.every(isLoaded)) return "unsupported";
  await perform(replayer.isolated(table.addColumn(replayer, (key) => !needContext.has(key), version, deadline)));
  if (needContext.size) {
    await session.record((call, inner) =>
      table.addColumn(inner, (key) => key === call.key && needContext.has(key), version, deadline),
    );
  }
  return [...table.rows.values()].some(({ results }) => results.has(version)) ? "ok" : "unsupported";
}

/** A rejection that nobody handles is noticed only once the queue of promises is empty. */
async function dropStrayErrors() {
  const end = isolate();
  await new Promise((resolve) => setImmediate(resolve));
  end();
}

/**
 * @param {Runs} runs
 * @param {Request} request
 */
async function replay(runs, request) {
  /** @type {Status[]} */
  const statuses = request.versions.map(() => "unsupported");
  const modules = await load(runs, runs.changes, [request.file]);
  const program = new Program(modules);
  const isFound = program.select({ ...request, line: shiftedLine(request, runs.changes) });
  const compiledBy = ownTime() + MAX_COMPILING;
  for (const [version, changes] of request.versions.entries()) {
    if (!isFound || ownTime() > compiledBy) break;
    const files = await codeOfVersion(runs, modules, changes);
    if (files === "invalid") statuses[version] = "invalid";
    else if (files !== "not loaded") program.add(version, files);
  }
  const signature = program.finish();
  if (!signature) return { ...(await runs.runTests(runs.changes)), replay: { versions: statuses, inputs: [] } };

  const session = new Session(runs, request, runs.changes, program, signature);
  const { reply, recorder, replayer } = await session.record();
  const merged = [...statuses.keys()].filter((version) => program.isInEffect(version, recorder.early));
  for (const version of merged) statuses[version] = "ok";
  // Without version 0, the trial's own code shows which inputs are steady.
  const versions = merged[0] === 0 ? merged : [LOADED, ...merged];
  const table = new Table(request);
  await perform(replayer.isolated(replayAfterTests(table, replayer, recorder.chosen(), versions)));
  await dropStrayErrors();
  if (table.needContext.size) await replayInTests(table, session, versions);

  const deadline = ownTime() + MAX_SEPARATE_RUNS;
  for (const [version, status] of statuses.entries()) {
    if (status !== "unsupported" || !table.rows.size || ownTime() > deadline) continue;
    statuses[version] = await replaySeparately(table, runs, version, deadline);
    await dropStrayErrors();
  }
  forgetWeakMaps();

  const inputs = table.planned.flatMap((input) => {
    const row = table.rows.get(input);
    if (!row) return [];
    return {
      call: row.call.text,
      is_source: row.call.isSource && !table.needContext.has(input.key),
      tests: [...(recorder.calls.get(input.key)?.tests ?? [])],
      varied: Boolean(input.variation),
      steady: row.isSteady,
      results: statuses.map((_, version) => row.results.get(version) ?? null),
    };
  });
  return { ...reply, replay: { versions: statuses, inputs } };
}

module.exports = { replay };
