// The investigation as a graph: from the report and the failures, through their causes and the changes, to the proof.

import { changesOf, hunksOf } from "./diff.js";
import { byId, count, h, heading, percent, scrolling, section, shortName, svg } from "./dom.js";
import { shortMessage, leaders, placeName } from "./state.js";

/**
 * @typedef {object} GraphNode
 * @property {string} key
 * @property {"bad" | "warm" | "good" | "plain" | "faint"} tone
 * @property {string} title
 * @property {string} detail
 * @property {string[]} from The nodes that lead to it.
 * @property {Place | string} target A place in the code, or the id of a section.
 * @property {number} [score]
 */

const MAX_NODES = 6;

/** @type {GraphNode[]} */
let graphNodes = [];

/**
 * @param {GraphNode[]} all
 * @param {string} noun
 * @param {string} target
 * @param {number} total
 * @returns {GraphNode[]}
 */
function firstOf(all, noun, target, total = all.length) {
  if (total <= MAX_NODES) return all;
  const shown = all.slice(0, MAX_NODES - 1);
  const [title, from] = [count(total - shown.length, `more ${noun}`), all.slice(shown.length).flatMap((it) => it.from)];
  return [...shown, { key: `more ${noun}`, tone: "faint", title, detail: "", from: [...new Set(from)], target }];
}

/**
 * @param {State} state
 * @returns {[string, GraphNode[]][]}
 */
function columnsOf({ failures, suspects, checks, tests, end }) {
  const best = leaders(suspects);
  const [reproduction, rank] = [end?.report.reproduction, best.map((it) => it.group)];
  /** @param {number | null} group */
  const order = (group) => (rank.indexOf(group ?? -1) + rank.length + 1) % (rank.length + 1);

  /** @type {GraphNode[]} */
  const reported = [];
  if (reproduction) {
    const facts = reproduction.notes.filter((it) => it.kind === "fact");
    const title = end?.report.origin.issue?.replace(/.*\//, "Issue ") ?? "Bug report";
    reported.push({
      key: "report",
      tone: "plain",
      title,
      detail: count(facts.length, "fact"),
      from: [],
      target: "notes",
    });
  }
  const sorted = failures.toSorted((a, b) => order(a.group) - order(b.group));
  const red = firstOf(
    sorted.map((it) => ({
      key: `test ${it.id}`,
      tone: "bad",
      title: shortName(it.id),
      detail: shortMessage(it),
      from: reproduction?.tests.includes(it.id) ? ["report"] : [],
      target: it.file ? it : "failures",
    })),
    "failure",
    "failures",
    Math.max(tests?.failed ?? 0, failures.length) * Math.sign(failures.length),
  );
  /** @param {Failure} failure */
  const nodeOf = ({ id }) => red.find((it) => it.key === `test ${id}`)?.key ?? "more failure";

  const shown = [...best, ...suspects.filter((it) => !best.includes(it))].slice(0, Math.max(best.length, 3));
  const causes = firstOf(
    shown
      .toSorted((a, b) => order(a.group) - order(b.group))
      .map((it) => ({
        key: `cause ${it.group} ${placeName(it)}`,
        tone: best.includes(it) ? "warm" : "faint",
        title: placeName(it).replace(/.*\//, ""),
        detail: it.code,
        score: it.score,
        from: [...new Set(failures.filter((failure) => failure.group === it.group).map(nodeOf))],
        target: it,
      })),
    "cause",
    "hypotheses",
  );

  /** @type {GraphNode[]} */
  const changes = hunksOf(end?.diff ?? "")
    .flatMap(changesOf)
    .map((change) => {
      const near = causes.flatMap(({ key, target, tone }) =>
        typeof target !== "string" && target.file === change.file
          ? [{ key, far: Math.abs(target.line - change.line) + (tone === "faint" ? 3 : 0) }]
          : [],
      );
      const isTest = reproduction?.tests.some((id) => id.startsWith(`${change.file}::`));
      const fixed = failures.filter((it) => end?.report.targets.includes(it.id)).map(nodeOf);
      const nearest = near.toSorted((a, b) => a.far - b.far)[0]?.key;
      const [name, isTestOnly] = [change.file.replace(/.*\//, ""), !end?.report.title];
      const first = [...change.added, ...change.removed].find((it) => it.text.trim());
      return {
        key: `change ${placeName(change)}`,
        tone: isTest || isTestOnly ? "plain" : "good",
        title: isTest || !change.line ? name : `${name}:${change.line}`,
        detail: isTest ? "the new test" : `${first?.kind === "removed" ? "−" : "+"} ${first?.text.trim() ?? ""}`,
        from: isTest ? (red.length ? [] : ["report"]) : nearest ? [nearest] : causes.length ? [] : fixed,
        target: "patch",
      };
    });
  /** @param {GraphNode} node */
  const height = (node) => (causes.findIndex((it) => it.key === node.from[0]) + MAX_NODES + 1) % (MAX_NODES + 1);
  const patch = firstOf(
    changes.toSorted((a, b) => height(a) - height(b)),
    "change",
    "patch",
  );

  /** @type {GraphNode[]} */
  const proof = [];
  if (checks.length) {
    const satisfied = checks.filter((it) => it.result === "satisfied").length;
    const broken = checks.find((it) => it.result === "violation");
    const before = [patch, causes.filter((it) => it.tone === "warm"), red].find((column) => column.length) ?? [];
    proof.push({
      key: "proof",
      tone: broken ? "bad" : end?.diff ? "good" : "plain",
      title: broken ? `${broken.name} is violated` : `${satisfied} of ${count(checks.length, "check")}`,
      detail: broken?.detail ?? (end ? "satisfied" : "so far"),
      from: before.map((it) => it.key),
      target: "proof",
    });
  }
  /** @type {[string, GraphNode[]][]} */
  const columns = [
    ["Report", reported],
    ["Failures", red],
    [end?.report.title ? "Causes" : "Suspects", causes],
    ["Changes", patch],
    ["Proof", proof],
  ];
  return columns.filter(([, nodes]) => nodes.length);
}

/** Draws the edges between the nodes where the browser has put them. */
export function drawEdges() {
  const canvas = byId("graph").querySelector("svg");
  if (!canvas) return;
  const origin = canvas.getBoundingClientRect();
  const buttons = [...byId("graph").querySelectorAll("[data-key]")];
  const boxes = new Map(buttons.map((it) => [it.getAttribute("data-key"), it.getBoundingClientRect()]));
  const edges = graphNodes.flatMap((node) =>
    node.from.flatMap((key) => {
      const [start, end] = [boxes.get(key), boxes.get(node.key)];
      if (!start || !end) return [];
      const [x1, x2] = [start.right - origin.left, end.left - origin.left];
      const [y1, y2] = [start, end].map((box) => box.top + box.height / 2 - origin.top);
      const d = `M${x1} ${y1}C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}`;
      return [svg("g", { class: node.tone }, svg("path", { d }), svg("circle", { cx: x2, cy: y2, r: 3.5 }))];
    }),
  );
  canvas.replaceChildren(...edges);
}

/**
 * @param {State} state
 * @param {Place | undefined} chosen
 * @param {(target: Place | string) => void} choose
 */
export function drawGraph(state, chosen, choose) {
  const columns = columnsOf(state);
  /** @param {GraphNode} node */
  const button = ({ key, tone, title, detail, score, target }) =>
    h(
      `button.node.${tone}`,
      {
        type: "button",
        title: `${title}\n${detail}`,
        "data-key": key,
        "aria-current": typeof target !== "string" && chosen && placeName(target) === placeName(chosen),
        click: () => choose(target),
      },
      h("span.name", {}, h("b", {}, title), score !== undefined && h("span.share", {}, percent(score))),
      detail && h("span.detail", {}, detail),
    );
  section("graph", columns.length > 0 && [columns, chosen], () => {
    graphNodes = columns.flatMap(([, nodes]) => nodes);
    const drawn = columns.map(([name, nodes]) =>
      h("div.column", {}, h("h3", {}, name), h("div.nodes", {}, nodes.map(button))),
    );
    const board = h(
      leaders(state.suspects).length > 1 ? "div.board" : "div.board.single",
      {},
      svg("svg", { "aria-hidden": true }),
      drawn,
    );
    return [heading("Investigation"), scrolling("div", "The investigation's graph", board)];
  });
  drawEdges();
}
