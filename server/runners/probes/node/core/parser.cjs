// Reads JavaScript with the parser that Node.js carries for its own syntax, so the project need not have one.
"use strict";

const vm = require("node:vm");

/** @typedef {{text: string, isName: boolean, start: number, end: number, line: number, lastLine: number}} Token */

const OPTIONS = { ecmaVersion: "latest", allowReturnOutsideFunction: true, allowHashBang: true };

/** @type {any} */
let loaded;

function acorn() {
  if (!loaded) {
    const source = /** @type {any} */ (process).binding("natives")["internal/deps/acorn/acorn/dist/acorn"];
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
