// Folds a run's events into what was known at a given time. Invariant: nothing from later shows through.

import { count } from "./dom.js";

/** @type {Record<string, string>} */
const STAGES = {
  fetch: "Fetching",
  snapshot: "Copying the project",
  install: "Installing dependencies",
  reproduce: "Reproducing the report",
  observe: "Running the tests",
  locate: "Locating the cause",
  history: "Looking for the change that broke it",
  search: "Searching for a fix",
  consult: "Asking the model",
  verify: "Proving the patch",
  publish: "Opening the pull request",
};

/** @param {string} stage */
export function stageTitle(stage) {
  return STAGES[stage] ?? stage.charAt(0).toUpperCase() + stage.slice(1).replaceAll("_", " ");
}

/** @param {Run} run */
export function lengthOf(run) {
  return Math.max(run.seconds, (run.moments.at(-1)?.seconds ?? 0) + 0.001);
}

/** @param {Place} place */
export function placeName(place) {
  return place.file ? `${place.file}:${place.line}` : "";
}

/**
 * A failure in one line. A first line that only announces the values gives way to them.
 * @param {Failure} failure
 */
export function shortMessage({ message, expected, actual }) {
  const [first, ...rest] = message.trim().split("\n");
  const isVague = rest.length > 0 && expected !== null && actual !== null && !first.includes(expected);
  return isVague ? `expected ${expected}, got ${actual}`.replace(/\s+/g, " ") : first;
}

/**
 * The best suspect of each group of failures.
 * @param {Suspect[]} suspects
 */
export function leaders(suspects) {
  return suspects.filter((it) => suspects.find((other) => other.group === it.group) === it);
}

/**
 * @param {State} state
 * @param {Moment} moment
 */
function advance(state, moment) {
  const { stage, tests, failures, suspects, groups, hypotheses, trials, check } = moment;
  if (stage) {
    // Each proof starts afresh.
    if (stage === "verify" || stage === "search") state.checks = [];
    Object.assign(state, { stage, caption: stageTitle(stage) });
  }
  if (tests) Object.assign(state, { tests, caption: `${tests.passed} passed, ${tests.failed} failed` });
  if (failures) state.failures = failures;
  if (groups) state.failures = state.failures.map((it) => ({ ...it, group: groups[it.id] ?? null }));
  if (suspects?.length) Object.assign(state, { suspects, caption: `Top suspect: ${placeName(suspects[0])}` });
  if (hypotheses) state.hypotheses = hypotheses;
  if (trials) Object.assign(state, { trials, caption: `${count(trials, "change")} tried` });
  if (check) {
    state.checks = [...state.checks.filter((it) => it.name !== check.name), check];
    state.caption = `${check.name}: ${check.result}`;
  }
  if (moment.event === "output") state.output = moment.text ?? "";
}

/**
 * @param {Run} run
 * @param {number} seconds
 * @returns {State}
 */
export function stateAt(run, seconds) {
  /** @type {State} */
  const state = {
    seconds: Math.min(seconds, lengthOf(run)),
    stage: "",
    tests: null,
    failures: [],
    suspects: [],
    hypotheses: [],
    trials: 0,
    checks: [],
    output: "",
    caption: "Starting",
    end: null,
  };
  for (const moment of run.moments) if (moment.seconds <= seconds) advance(state, moment);
  if (!run.end || seconds < lengthOf(run)) return state;
  const { tests, failures, suspects, hypotheses, checks, stats, output } = run.end.report;
  const ran = tests.passed + tests.failed + tests.skipped > 0;
  const known = { failures, suspects, hypotheses, checks, trials: stats.trials, output: output ?? state.output };
  return { ...state, ...known, tests: ran ? tests : null, caption: run.end.headline, end: run.end };
}

/**
 * Every ranking of the hypotheses up to the state's time, oldest first.
 * @param {Run} run
 * @param {State} state
 */
export function rankings(run, state) {
  const past = run.moments.flatMap(({ seconds, hypotheses }) =>
    hypotheses && seconds <= state.seconds ? [{ seconds, hypotheses }] : [],
  );
  return [...past, { seconds: state.seconds, hypotheses: state.hypotheses }];
}

/**
 * The times at which something other than a counter changed, for stepping by keyboard.
 * @param {Run} run
 */
export function milestones(run) {
  const notable = run.moments.filter(({ event }) => !["progress", "trials", "sources", "output"].includes(event));
  return [...new Set([0, ...notable.map((it) => it.seconds), lengthOf(run)])];
}
