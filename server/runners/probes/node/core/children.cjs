// Follows the project's code into the Node.js processes that tests start.
//
// Node.js hands NODE_V8_COVERAGE on to every child, whatever its environment, and each writes what it has run as it ends.
"use strict";

const path = require("node:path");
const { fileURLToPath } = require("node:url");
const { folder, fs, relative, request, unique } = require("./channel.cjs");
const { originOnDisk } = require("./maps.cjs");
const { note } = require("./sources.cjs");
const { attempt } = require("./values.cjs");

/** @typedef {{startOffset: number, endOffset: number, count: number}} Range */

const reports = path.join(folder, `children-${unique}`);
/** The project's own coverage tool has its own use for the variable. */
const follows = request.mode === "cold" && !request.all_checks;

/** @param {typeof globalThis} realm */
function followChildren(realm) {
  if (!follows) return;
  fs.mkdirSync(reports, { recursive: true });
  for (const { env } of [process, realm.process ?? process]) env.NODE_V8_COVERAGE = reports;
}

/**
 * The start of each line that has run, as a line and a column.
 * @param {string} text
 * @param {Range[]} ranges
 */
function* linesRun(text, ranges) {
  const hasRun = new Uint8Array(text.length);
  // An inner range has the last word.
  ranges.sort((a, b) => a.startOffset - b.startOffset || b.endOffset - a.endOffset);
  for (const { startOffset, endOffset, count } of ranges) hasRun.fill(count ? 1 : 0, startOffset, endOffset);
  let offset = 0;
  for (const [index, line] of text.split("\n").entries()) {
    const column = line.search(/\S/);
    if (column >= 0 && hasRun[offset + column] && !/^(\/[/*]|\*|#!|[\])};,\s]*$)/.test(line.trim()))
      yield [index + 1, column];
    offset += line.length + 1;
  }
}

/**
 * Adds the lines of the children that have ended since the last call to each of `targets`.
 * @param {import("./runtime.cjs").Coverage[]} targets
 */
function drainChildren(targets) {
  for (const name of (follows && attempt(() => fs.readdirSync(reports))) || []) {
    // One that is still being written is read next time.
    const report = attempt(() => JSON.parse(fs.readFileSync(path.join(reports, name), "utf8")));
    if (!report) continue;
    fs.unlinkSync(path.join(reports, name));
    for (const { url, functions } of report.result) {
      const file = url.startsWith("file:") ? fileURLToPath(url) : "";
      const origin = relative(file) && originOnDisk(file);
      if (!origin) continue;
      note(file, true);
      const text = fs.readFileSync(file, "utf8");
      /** @type {Range[]} */
      const ranges = functions.flatMap((/** @type {{ranges: Range[]}} */ it) => it.ranges);
      // The offsets are those of the code that ran, which a loader may have made from the file.
      if (!request.coverage || Math.abs(ranges[0].endOffset - text.length) > 1) continue;
      for (const [line, column] of linesRun(text, ranges)) {
        const [source, number] = origin.find(line, column) ?? [];
        if (source === undefined || number === undefined) continue;
        for (const target of targets) target.set(source, (target.get(source) ?? new Set()).add(number));
      }
    }
  }
}

module.exports = { drainChildren, followChildren };
