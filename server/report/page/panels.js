// The parts of the page that are text: the verdict, the proof, the failures, the output and the facts of the run.

import { copyButton, count, duration, h, heading, prose, scrolling, section, shortName } from "./dom.js";
import { placeName, stageTitle } from "./state.js";

const MARKS = { satisfied: "✓", abstain: "?", violation: "✕" };
const UNSETTLED = ["partial", "unconfirmed", "test_only", "flaky", "inconclusive", "needs_info", "cancelled"];
const UNVOUCHED = ["changed", "untested"];
const NOTE_KINDS = [
  ["fact", "The report says"],
  ["assumption", "Assumed"],
  ["question", "To ask the reporter"],
];
const FAILURES_OPEN = 2;

/**
 * @param {State} state
 * @returns {[string, string][]}
 */
function figures({ tests, trials, seconds, end }) {
  const tokens = (end?.report.model?.input_tokens ?? 0) + (end?.report.model?.output_tokens ?? 0);
  /** @type {[string, string | false | null | undefined][]} */
  const all = [
    [
      end?.report.targets.length ? "Failed before" : "Failing",
      tests && `${tests.failed} of ${tests.failed + tests.passed}`,
    ],
    ["Turned green", Boolean(end?.report.targets.length) && count(end?.report.targets.length ?? 0, "test")],
    ["Changes tried", trials > 0 && trials.toLocaleString("en")],
    ["Risk", end?.report.impact?.risk],
    ["Model tokens", tokens > 0 && tokens.toLocaleString("en")],
    ["Time", duration(seconds)],
    ["Isolation", end?.report.isolation],
  ];
  return all.flatMap(([label, value]) => (value ? [[label, value]] : []));
}

/**
 * @param {State} state
 * @param {string} status What stands above the headline while the run has not ended.
 */
export function drawVerdict(state, status) {
  const { end } = state;
  section("verdict", [figures(state), state.stage, state.caption, status, Boolean(end)], () => {
    const outcome = end?.report.outcome ?? "";
    const isWarm = UNSETTLED.includes(outcome) || UNVOUCHED.includes(outcome);
    const tone = !end ? "busy" : end.exitCode === 0 ? "good" : isWarm ? "warm" : "bad";
    const [title, request] = [stageTitle(state.stage) || "Starting", end?.report.pull_request];
    const link = request && /^https?:/.test(request.url) && request;
    const tiles = figures(state).map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value)));
    return [
      h(
        "div.words",
        {},
        h(`span.pill.${tone}`, {}, outcome.replaceAll("_", " ") || status),
        h("h1", {}, end?.headline ?? `${title}…`),
        h("p.reason", {}, prose(end?.report.reason ?? (state.caption === title ? "" : state.caption))),
        end?.nextStep && h("p.reason", {}, prose(end.nextStep)),
        link && h("a.button", { href: link.url }, `Draft pull request ${link.number}`),
      ),
      h("dl.figures", {}, tiles),
      (end?.report.warnings ?? []).map((warning) => h("p.warning", {}, prose(warning))),
    ];
  });
}

/** @param {Check} check */
function checkItem({ name, result, detail }) {
  const mark = h("span.check", { role: "img", "aria-label": result }, MARKS[result]);
  return h(`li.${result}`, {}, mark, h("div", {}, h("b", {}, name), h("p", {}, prose(detail))));
}

/**
 * @param {Failure} failure
 * @param {boolean} isOpen
 */
function failureItem(failure, isOpen) {
  const sides = [
    ["Expected", failure.expected],
    ["Actual", failure.actual],
  ].flatMap(([label, value]) => (value === null ? [] : [h("dt", {}, label), h("dd", {}, h("code", {}, value))]));
  const frames = failure.frames.length > 1 ? failure.frames.slice(-8) : [];
  const stack = frames.map((it) => h("div", {}, h("code", {}, placeName(it)), ` ${it.function}`));
  return h(
    "details.failure",
    { open: isOpen ? "" : undefined },
    h("summary", {}, h("b", {}, shortName(failure.id)), h("code.place", {}, placeName(failure))),
    scrolling("pre.message", "The failure's message", failure.message),
    h("dl.facts", {}, sides, stack.length > 0 && [h("dt", {}, "Stack"), h("dd", {}, stack)]),
  );
}

/**
 * Console text without its escape sequences.
 * @param {string} output
 */
function consoleLines(output) {
  const escapes = new RegExp(`${String.fromCharCode(27)}\\[[0-9;?]*[A-Za-z]`, "g");
  const lines = output.replace(escapes, "").trimEnd().split(/\r?\n/);
  return lines.map((line) => {
    const isError = /^(E {2,}|\s*(FAIL|ERROR|\[ERROR\]|not ok|[✕✖×●]))|\b[1-9]\d* failed\b/.test(line);
    return h(isError ? "span.error" : "span", {}, `${line.slice(line.lastIndexOf("\r") + 1)}\n`);
  });
}

/** @param {Note[]} notes */
function noteLists(notes) {
  /** @param {Note} note */
  const item = ({ text, line, quote }) =>
    h("li", {}, prose(text), quote && h("blockquote", {}, h("span.gutter", {}, `line ${line}`), quote));
  return NOTE_KINDS.flatMap(([kind, title]) => {
    const items = notes.filter((it) => it.kind === kind).map(item);
    return items.length ? [h("h3", {}, title), h("ul.bullets", {}, items)] : [];
  });
}

/** @param {State} state */
export function drawPanels({ checks, failures, tests, output, end }) {
  section("proof", checks.length > 0 && checks, () => [heading("Proof"), h("ul.checks", {}, checks.map(checkItem))]);

  const asking = end?.asking;
  section("question", asking, () =>
    asking
      ? [
          heading("Question", copyButton("Copy", asking.command)),
          h("p.lead", {}, prose(asking.question)),
          h("p.quiet", {}, asking.instruction),
          scrolling("pre.message.commands", "The command that answers it", asking.command),
        ]
      : [],
  );

  const notes = end?.report.reproduction?.notes ?? [];
  const words = end?.report.reproduction?.report;
  section("notes", (notes.length > 0 || words) && notes, () => [
    heading("Bug report"),
    words && scrolling("pre.message", "The report's own text", words),
    noteLists(notes),
  ]);

  section("failures", failures.length > 0 && failures.map((it) => [it.id, it.message]), () => {
    const more = (tests?.failed ?? 0) - failures.length;
    return [
      heading("Failures", "before any patch"),
      failures.map((it, at) => failureItem(it, failures.length <= FAILURES_OPEN || at === 0)),
      more > 0 && h("p.quiet", {}, `report.json has the other ${count(more, "failure")}.`),
    ];
  });

  const broken = end?.report.broken ?? [];
  section("breaks", broken.length > 0 && broken, () => [
    heading("Broken tests", "with the change"),
    broken.map((it, at) => failureItem(it, at < FAILURES_OPEN)),
  ]);

  section("output", output, () => [
    heading("Runner output", "of the first run"),
    scrolling("pre.console", "The runner's console text", consoleLines(output)),
  ]);

  section("facts", end?.facts, () => {
    const rerun = end?.report.origin.rerun.join("\n");
    const facts = (end?.facts ?? []).flatMap(([label, fact]) => [h("dt", {}, label), h("dd", {}, prose(fact))]);
    return [
      heading("How it was run"),
      h("dl.facts", {}, facts),
      rerun ? [h("div.heading.minor", {}, h("h3", {}, "To run what failed"), copyButton("Copy", rerun))] : [],
      rerun && scrolling("pre.message.commands", "Commands that run the failing tests", rerun),
    ];
  });

  const gaps = (end?.notChecked ?? []).map((gap) => h("li", {}, prose(gap)));
  section("gaps", gaps.length > 0 && end?.notChecked, () => [heading("Not checked"), h("ul.bullets", {}, gaps)]);
}
