// Reads JavaScript with a vendored parser, so the project need not have one.
"use strict";

const path = require("node:path");
const vm = require("node:vm");
const { fs } = require("./channel.cjs");

/** @typedef {{text: string, isName: boolean, start: number, end: number, line: number, lastLine: number}} Token */

const OPTIONS = { ecmaVersion: "latest", allowReturnOutsideFunction: true, allowHashBang: true };

/** @type {any} */
let loaded;

/** Loaded on first use, and not by `require`, which the project may have hooked. */
function acorn() {
  if (!loaded) {
    const source = fs.readFileSync(path.join(__dirname, "../vendor/acorn/acorn.js"), "utf8");
    loaded = {};
    vm.compileFunction(source, ["exports", "module"])(loaded, {});
  }
  return loaded;
}

/**
 * @param {string} code
 * @param {boolean} locations
 */
function parse(code, locations) {
  try {
    return acorn().parse(code, { ...OPTIONS, locations, sourceType: "module" });
  } catch {
    return acorn().parse(code, { ...OPTIONS, locations, sourceType: "script" });
  }
}

/**
 * Also takes a fragment, and most TypeScript. A string has the same `text` in either kind of quotes.
 * @param {string} code
 * @returns {Token[]}
 */
function tokenize(code) {
  const [parser, breaks] = [acorn(), /\r\n?|\n/g];
  let [line, next] = [1, breaks.exec(code)];
  /** @param {number} offset */
  const lineAt = (offset) => {
    for (; next && next.index < offset; next = breaks.exec(code)) line++;
    return line;
  };
  return [...parser.tokenizer(code, OPTIONS)].map(({ type, value, start, end }) => ({
    text: type === parser.tokTypes.string ? JSON.stringify(value) : code.slice(start, end),
    isName: type === parser.tokTypes.name || type === parser.tokTypes.privateId,
    start,
    end,
    line: lineAt(start),
    lastLine: lineAt(end),
  }));
}

module.exports = { parse, tokenize };
