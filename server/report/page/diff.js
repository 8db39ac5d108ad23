// The patch: its hunks, with the changed part of each line marked.

import { coloured } from "./code.js";
import { copyButton, h, heading, prose, scrolling, section } from "./dom.js";

const MAX_DIFF_LINES = 2000;

/**
 * Git quotes an odd name, and spells its bytes in octal.
 * @param {string} name
 */
function fileName(name) {
  const bare = name.replace(/\t.*/, "");
  if (!bare.startsWith('"')) return bare.slice(2);
  const bytes = [...bare.slice(3, -1).matchAll(/\\([0-7]{3})|\\?(.)/gsu)].flatMap(([, octal, letter]) =>
    octal ? [parseInt(octal, 8)] : [...new TextEncoder().encode(letter)],
  );
  return new TextDecoder().decode(new Uint8Array(bytes));
}

/**
 * Goes by the counts in each hunk's header, since a removed line may itself start with `--`.
 * @param {string} diff
 */
export function hunksOf(diff) {
  /** @type {Hunk[]} */
  const hunks = [];
  let [file, before, after, left] = ["", 0, 0, 0];
  for (const line of diff.split("\n", MAX_DIFF_LINES)) {
    const header = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (left > 0 && !line.startsWith("\\")) {
      const kind = line[0] === "+" ? "added" : line[0] === "-" ? "removed" : "same";
      hunks.at(-1)?.lines.push({ kind, before, after, text: line.slice(1) });
      if (kind !== "added") [before, left] = [before + 1, left - 1];
      if (kind !== "removed") [after, left] = [after + 1, left - 1];
    } else if (header) {
      [before, after, left] = [Number(header[1]), Number(header[3]), Number(header[2] ?? 1) + Number(header[4] ?? 1)];
      hunks.push({ file, lines: [] });
    } else if (/^(---|\+\+\+) (?!\/dev\/null)/.test(line)) {
      file = fileName(line.slice(4));
    }
  }
  return hunks;
}

/**
 * The runs of changed lines.
 * @param {Hunk} hunk
 */
export function changesOf({ file, lines }) {
  const starts = lines.filter((line, at) => line.kind !== "same" && (lines[at - 1]?.kind ?? "same") === "same");
  return starts.map((start) => {
    const rest = lines.slice(lines.indexOf(start));
    const end = rest.findIndex((line) => line.kind === "same");
    const changed = end < 0 ? rest : rest.slice(0, end);
    const [removed, added] = ["removed", "added"].map((kind) => changed.filter((line) => line.kind === kind));
    return { file, line: start.before, removed, added };
  });
}

/**
 * For lines that replace one another, the columns between their common start and their common end.
 * @param {Hunk} hunk
 */
function changedColumns(hunk) {
  /** @type {Map<DiffLine, [number, number]>} */
  const columns = new Map();
  for (const { removed, added } of changesOf(hunk).filter((it) => it.removed.length === it.added.length)) {
    removed.forEach((line, at) => {
      const [old, now] = [line, added[at]].map(({ text }) => text.match(/\w+|[<>=!&|+*-]+|./gsu) ?? []);
      let [head, tail] = [0, 0];
      const shorter = Math.min(old.length, now.length);
      while (head < shorter && old[head] === now[head]) head++;
      while (head + tail < shorter && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
      const [from, rest] = [old.slice(0, head), old.slice(old.length - tail)].map((words) => words.join("").length);
      for (const it of [line, added[at]]) columns.set(it, [from, it.text.length - rest]);
    });
  }
  return columns;
}

/**
 * @param {Hunk} hunk
 * @param {Hunk | undefined} previous
 */
function drawHunk(hunk, previous) {
  const columns = changedColumns(hunk);
  const rows = hunk.lines.map((line) =>
    h(
      `div.line.${line.kind}`,
      {},
      h("span.gutter", {}, line.kind !== "added" && line.before),
      h("span.gutter", {}, line.kind !== "removed" && line.after),
      h("span.sign", {}, { same: " ", removed: "−", added: "+" }[line.kind]),
      h("span.text", {}, coloured(line.text, hunk.file, columns.get(line))),
    ),
  );
  return [previous?.file === hunk.file ? h("div.gap") : h("div.file", {}, hunk.file), ...rows];
}

/** @param {string} patch */
function offers(patch) {
  const href = URL.createObjectURL(new Blob([patch], { type: "text/x-diff" }));
  return [copyButton("Copy", patch), h("a.button", { href, download: "candidate.patch" }, "Download")];
}

/**
 * @param {string} diff
 * @param {string} label
 */
function diffListing(diff, label) {
  const hunks = hunksOf(diff);
  const rows = hunks.flatMap((hunk, at) => drawHunk(hunk, hunks[at - 1]));
  return rows.length > 0 && scrolling("div.listing.diff", label, h("div.lines", {}, rows));
}

/** @param {Experiment} experiment */
function drawExperiment({ label, title, diff, doubt, gives }) {
  return h(
    "div.experiment",
    {},
    h("p.lead", {}, h("span.tag.warm", {}, label), " ", prose(title)),
    diffListing(diff, label),
    h("ul.bullets", {}, h("li", {}, h("b", {}, "Doubt: "), prose(doubt)), gives && h("li", {}, prose(gives))),
  );
}

/** @param {Finding} finding */
function drawFinding({ place, text, edit, tests }) {
  const test = (/** @type {Finding["tests"][number]} */ { title, diff }) =>
    h("details.failure", {}, h("summary", {}, title), copyButton("Copy", diff), diffListing(diff, title));
  return h(
    "div.experiment",
    {},
    h("p.lead", {}, h("code.place", {}, place), " ", prose(text)),
    edit && scrolling("pre.message", "The test as it was, and as it is", edit),
    tests.map(test),
  );
}

/** @param {End | null} end */
export function drawDiffs(end) {
  const { title, breaking_change: broken, expectation, neighbours } = end?.report ?? {};
  section("patch", end?.diff, () => {
    if (!end?.diff) return [];
    const isPart = (!end.patch && !end.isJudged) || end.diff.split("\n").length > MAX_DIFF_LINES;
    const whole = end.isJudged ? "report.json has more of it." : "candidate.patch has the whole patch.";
    return [
      heading(end.isJudged ? "The change" : title ? "Fix" : "New test", end.patch ? offers(end.patch) : []),
      title && !end.isJudged && h("p.lead", {}, prose(title)),
      diffListing(end.diff, "The patch"),
      isPart && h("p.quiet", {}, `This is shortened or masked. ${whole}`),
      end.reach && h("p.quiet", {}, prose(`Reach: ${end.reach}.`)),
    ];
  });
  const review = end?.review ?? [];
  section("review", review.length > 0 && review, () =>
    review.flatMap((part) => [
      heading(part.title),
      part.items.map(drawFinding),
      part.more && h("p.quiet", {}, part.more),
    ]),
  );
  const experiments = end?.experiments ?? [];
  section("experiments", experiments.length > 0 && experiments, () => [
    heading("Experiments"),
    h("p.quiet", {}, prose(end?.experimentsNote ?? "")),
    experiments.map(drawExperiment),
  ]);
  section("broken", broken, () =>
    broken
      ? [
          heading("The change that broke it"),
          h("p.lead", {}, prose(broken.summary)),
          diffListing(broken.diff, "The breaking change"),
        ]
      : [],
  );
  const test = neighbours?.crash_test;
  section("crash", test, () =>
    test ? [heading("A test for the new crash", "not part of the patch"), diffListing(test.diff, "The new test")] : [],
  );
  section("expectation", expectation, () =>
    expectation
      ? [
          heading("If that change was meant", "this is not a fix"),
          h("p.lead", {}, prose(expectation.title)),
          diffListing(expectation.diff, "The change to the test"),
        ]
      : [],
  );
}
