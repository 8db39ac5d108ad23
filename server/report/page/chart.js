// The hypotheses: their confidence over time as a chart, and their ranking at the chosen moment.

import { duration, h, heading, percent, prose, section, svg } from "./dom.js";
import { lengthOf, rankings } from "./state.js";

const PLOT = { left: 36, right: 388, top: 10, bottom: 130, width: 400, height: 152 };
const COLOURS = 6;

/**
 * A hypothesis keeps its confidence until the next ranking, and its line breaks off while it is not ranked.
 * @param {string} title
 * @param {ReturnType<typeof rankings>} history
 * @param {(seconds: number) => number} x
 * @param {(confidence: number) => number} y
 */
function steps(title, history, x, y) {
  let isDown = false;
  return history
    .map(({ seconds, hypotheses }) => {
      const [found, wasDown] = [hypotheses.find((it) => it.title === title), isDown];
      isDown = found !== undefined;
      if (!found) return wasDown ? `H${x(seconds)}` : "";
      return wasDown ? `H${x(seconds)}V${y(found.confidence)}` : `M${x(seconds)} ${y(found.confidence)}`;
    })
    .join("");
}

/**
 * @param {Run} run
 * @param {State} state
 * @param {(title: string) => string} colour
 */
function plot(run, state, colour) {
  const { left, right, top, bottom, width, height } = PLOT;
  const history = rankings(run, state);
  // What comes before the first ranking, such as an install, may be most of the run.
  const first = history[0].seconds < lengthOf(run) ? history[0].seconds : 0;
  const length = lengthOf(run) - first;
  /** @param {number} seconds */
  const x = (seconds) => Math.round((left + ((seconds - first) / length) * (right - left)) * 10) / 10;
  /** @param {number} confidence */
  const y = (confidence) => bottom - confidence * (bottom - top);
  const grid = [0, 0.5, 1].flatMap((level) => [
    svg("path", { class: "rule", d: `M${left} ${y(level)}H${right}` }),
    svg("text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, percent(level)),
  ]);
  const ticks = ["start", "middle", "end"].map((anchor, at) =>
    svg(
      "text",
      { x: x(first + (length * at) / 2), y: height - 4, "text-anchor": anchor },
      duration(first + (length * at) / 2),
    ),
  );
  const titles = new Set(history.flatMap((it) => it.hypotheses.map(({ title }) => title)));
  const dropped = [...titles].filter((title) => !state.hypotheses.some((it) => it.title === title));
  const past = dropped.map((title) => svg("path", { class: "past", d: steps(title, history, x, y) }));
  const lines = state.hypotheses
    .toReversed()
    .map(({ title, confidence, status }) =>
      svg(
        "g",
        { class: `series ${status}`, "--colour": colour(title) },
        svg("title", {}, title),
        svg("path", { d: steps(title, history, x, y) }),
        svg("circle", { cx: x(state.seconds), cy: y(confidence), r: 4 }),
      ),
    );
  const about = { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img" };
  return svg(
    "svg",
    { ...about, "aria-label": "Confidence over time; the list below has the figures" },
    grid,
    ticks,
    past,
    lines,
  );
}

/**
 * @param {Run} run
 * @param {State} state
 */
export function drawHypotheses(run, state) {
  // A hypothesis has one colour for the whole replay, and those that last get the first ones.
  const all = [run.end?.report.hypotheses ?? [], ...run.moments.map((it) => it.hypotheses ?? [])].flat();
  const titles = [...new Set(all.map((it) => it.title))];
  /** @param {string} title */
  const colour = (title) => `var(--series-${titles.indexOf(title) % COLOURS})`;
  /**
   * @param {Hypothesis} it
   * @param {number} at
   */
  const item = (it, at) => {
    const isRepeat = it.refuted_by === state.hypotheses[at - 1]?.refuted_by;
    return h(
      `li.${it.status}`,
      { "--colour": colour(it.title) },
      h("span.dot"),
      h("div.claim", {}, prose(it.title)),
      it.status === "refuted" ? h("span.tag", {}, it.status) : h("span.share", {}, percent(it.confidence)),
      it.status === "confirmed" && h("p.why.good", {}, "confirmed by the proof"),
      it.refuted_by && !isRepeat && h("p.why", {}, prose(it.refuted_by)),
    );
  };
  section("hypotheses", state.hypotheses.length > 0 && [state.hypotheses, state.seconds], () => [
    heading("Hypotheses", "confidence over time"),
    plot(run, state, colour),
    h("ol.ranking", {}, state.hypotheses.map(item)),
  ]);
}
