// The code around one place, as it was tested: suspect lines by their score, values, and failing assertions.

import { h, heading, percent, prose, scrolling, section } from "./dom.js";
import { shortMessage, placeName } from "./state.js";

const KEYWORDS = new Set(
  `and as assert async await break case catch class const continue def del do elif else except export extends false
  False final finally for from function if import in instanceof is lambda let new None not null or pass private
  protected public raise return self static switch this throw throws true True try typeof undefined var void while with
  yield`.split(/\s+/),
);
const LINES_SHOWN = 7;

/**
 * Colours one line. It knows no more than a line, so the inside of a long string is coloured as code.
 * @param {string} text
 * @param {string} file
 * @param {[number, number]} [changed] Columns to mark.
 */
export function coloured(text, file, [from, to] = [0, 0]) {
  const comment = file.endsWith(".py") ? "#.*" : String.raw`//.*|/\*.*?(?:\*/|$)|^\s*\*(?: .*|/|$)`;
  const quoted = ['"', "'", "`"].map((mark) => String.raw`${mark}(?:\\.|[^\\${mark}])*${mark}`).join("|");
  const tokens = text.matchAll(new RegExp(String.raw`(${comment})|(${quoted})|(\d[\w.]*)|[\w$]+|\s+|.`, "gsu"));
  return [...tokens].flatMap(({ 0: token, 1: isComment, 2: isString, 3: isNumber, index }) => {
    const isCall = /^\w/.test(token) && text[index + token.length] === "(";
    const word = KEYWORDS.has(token) ? "keyword" : isCall && "call";
    const kind = (isComment && "comment") || (isString && "string") || (isNumber && "number") || word;
    const [start, end] = [from, to].map((column) => Math.max(0, column - index));
    const marked = token.slice(start, end);
    const parts = marked ? [token.slice(0, start), h("mark", {}, marked), token.slice(end)] : [token];
    return kind ? [h(`span.${kind}`, {}, parts)] : parts;
  });
}

/**
 * @param {Run} run
 * @param {State} state
 * @param {Place} place
 * @returns {[number, string][]}
 */
function linesAround(run, state, place) {
  const known = new Map(state.suspects.filter((it) => it.file === place.file).map((it) => [it.line, it.code]));
  for (const excerpt of run.moments.flatMap((it) => it.excerpts ?? []).filter((it) => it.file === place.file)) {
    excerpt.lines.forEach((text, at) => known.set(excerpt.line + at, text));
  }
  const lines = [...known].filter(([line]) => Math.abs(line - place.line) <= LINES_SHOWN).sort(([a], [b]) => a - b);
  const filled = lines.map(([line, text]) => line === place.line || text.trim() !== "");
  return lines.slice(filled.indexOf(true), filled.lastIndexOf(true) + 1);
}

/**
 * @param {State} state
 * @param {Place} place
 * @param {[number, string]} line
 */
function codeLine(state, place, [line, text]) {
  /** @param {Place} other */
  const isHere = (other) => other.file === place.file && other.line === line;
  const [suspect, failure] = [state.suspects.find(isHere), state.failures.find(isHere)];
  const raised = failure ?? state.failures.find((it) => it.frames.slice(-1).some(isHere));
  const values = suspect?.evidence.find((it) => it.kind === "values")?.text;
  const kind = (failure ? ".failing" : "") + (suspect ? ".suspect" : "") + (line === place.line ? ".chosen" : "");
  /** @param {(Node | string | undefined)[]} cells */
  const row = ([score, number, ...rest]) =>
    h(`div.line${kind}`, { "--heat": suspect?.score }, h("span.score", {}, score), h("span.gutter", {}, number), rest);
  const remarks = [values && h("span.values", {}, values), raised && h("span.values.error", {}, shortMessage(raised))];
  const indent = /^\s*/.exec(text)?.[0];
  return [
    row([suspect && percent(suspect.score), String(line), h("span.text", {}, coloured(text, place.file))]),
    ...remarks.filter((it) => it && line === place.line).map((it) => row(["", "", indent, it])),
  ];
}

/** @param {Evidence[]} evidence */
function evidenceList(evidence) {
  /** @param {Evidence} it */
  const item = (it) => [
    h("dt", {}, h("span.tag", {}, it.kind)),
    h("dd", {}, it.kind === "values" ? h("code", {}, it.text) : prose(it.text)),
  ];
  return evidence.length > 0 && h("dl.evidence", {}, evidence.flatMap(item));
}

/**
 * @param {Run} run
 * @param {State} state
 * @param {Place | undefined} place
 */
export function drawCode(run, state, place) {
  const lines = place ? linesAround(run, state, place) : [];
  const suspect = place && state.suspects.find((it) => placeName(it) === placeName(place));
  const input = place?.file && [place, lines, state.suspects, state.failures];
  section("code", input, () => {
    if (!place) return [];
    const rows = lines.flatMap((line) => codeLine(state, place, line));
    return [
      heading("Code", h("code.place", {}, placeName(place)), suspect?.function && h("span", {}, suspect.function)),
      rows.length
        ? scrolling("div.listing", `Lines of ${place.file}`, h("div.lines", {}, rows))
        : h("p.quiet", {}, "These lines were not recorded."),
      suspect && evidenceList(suspect.evidence),
    ];
  });
}
