// Puts a change straight into what the runner has made of the unchanged file, which spares its transformer.
//
// Invariant: this happens only where the transformer has passed the old lines through token for token, and has kept
// every name that the new ones use. The file on disk stays as it is.
"use strict";

const { tokenize } = require("./parser.cjs");
const { attempt } = require("./values.cjs");

/**
 * @typedef {import("./parser.cjs").Token} Token
 * @typedef {{first: number, last: number, text: string}} Splice
 * @typedef {{start: number, end: number, tokens: Token[], isClosed: boolean}} Place
 */

/** How many tokens in front of some lines may serve to tell them from lines that read the same. */
const MAX_CONTEXT = 60;
/** A transformer that leaves none of these has also rewritten scopes, jumps and `this`. */
const MODERN = ["const", "let", "=>", "class"];
const LITERALS = ["true", "false", "null"];

/** @param {string} code Transformers add semicolons as they like. */
const wordsOf = (code) => tokenize(code).filter(({ text }) => text !== ";");

/**
 * How often each token occurs, other than as a property's name.
 * @param {Token[]} tokens
 */
function tally(tokens) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const [index, { text }] of tokens.entries()) {
    if (![".", "?."].includes(tokens[index - 1]?.text)) counts.set(text, (counts.get(text) ?? 0) + 1);
  }
  return counts;
}

/** @type {(tokens: Token[], at: number, run: Token[]) => boolean} */
const startsAt = (tokens, at, run) => run.every(({ text }, offset) => tokens[at + offset]?.text === text);

/** @type {(tokens: Token[], run: Token[]) => number[]} */
const occurrences = (tokens, run) => [...tokens.keys()].filter((at) => startsAt(tokens, at, run));

/**
 * The names that may mean something else in the output, even on a line that has come through: those with a namesake in
 * another scope, which becomes `size2` or `_size`, and exported variables, whose assignments are extended.
 * @param {Token[]} written
 * @param {Token[]} made
 */
function ambiguousNames(written, made) {
  /** @type {(tokens: Token[], ...before: string[][]) => string[]} */
  const after = (tokens, ...before) =>
    tokens
      .filter((_, at) => before.every((words, index) => words.includes(tokens[at - before.length + index]?.text)))
      .map(({ text }) => text);
  const known = new Set(after(written));
  const coined = made.filter(({ text, isName }) => isName && !known.has(text));
  const fixed = new Set([...after(written, ["const", "function", "class"]), ...after(written, ["exports"], ["."])]);
  return new Set([
    ...coined.flatMap(({ text }) => [text.replace(/(?<=\D)_?\d+$/, ""), text.replace(/^_|(?<=\D)\d+$/g, "")]),
    ...after(made, ["exports"], ["."]).filter((name) => !fixed.has(name)),
  ]);
}

/** A source beside its transformed code. Throws a SyntaxError if either has tokens that JavaScript lacks. */
class Transformed {
  /**
   * @param {string} source
   * @param {string} code
   */
  constructor(source, code) {
    this.code = code;
    this.written = wordsOf(source);
    this.made = wordsOf(code);
    const [written, made] = [tally(this.written), tally(this.made)];
    this.isLowered = MODERN.some((word) => written.has(word)) && !MODERN.some((word) => made.has(word));
    /** Imports, exports and whatever else goes by another name now. */
    this.renamed = new Set([...written].filter(([word, count]) => count > (made.get(word) ?? 0)).map(([it]) => it));
    this.ambiguous = ambiguousNames(this.written, this.made);
    /** @type {Map<string, Place | undefined>} */
    this.places = new Map();
  }

  /**
   * @param {number} first
   * @param {number} last
   * @returns {Place | undefined}
   * @private
   */
  find(first, last) {
    const { written, made } = this;
    const from = written.findIndex((token) => token.lastLine >= first);
    const to = written.findLastIndex((token) => token.line <= last) + 1;
    if (from < 0 || from >= to || written[from].line < first || written[to - 1].lastLine > last) return undefined;
    let [start, twins] = [from, occurrences(written, written.slice(from, to))];
    while (twins.length > 1 && start > 0 && from - start < MAX_CONTEXT) {
      const { text } = written[--start];
      twins = twins.map((at) => at - 1).filter((at) => written[at]?.text === text);
    }
    const found = twins.length === 1 ? occurrences(made, written.slice(start, to)) : [];
    if (found.length !== 1) return undefined;
    const shift = found[0] - start;
    const [head, tail] = [made[from + shift], made[to - 1 + shift]];
    const isClosed = this.code[tail.end] === ";";
    // Parentheses around the lines may have been dropped, or an assignment put in front of them.
    const isBeside = (/** @type {number} */ at) => written[at]?.text === made[at + shift]?.text;
    if (!isBeside(from - 1) && !this.code.slice(made[from + shift - 1]?.end, head.start).includes(";"))
      return undefined;
    if (!isBeside(to) && !isClosed) return undefined;
    return { start: head.start, end: tail.end, tokens: written.slice(from, to), isClosed };
  }

  /**
   * Whether a token that the old lines lack, or have less often, would have come through as it is.
   * @param {Token} token
   * @private
   */
  keeps({ text, isName }) {
    if (!this.isLowered) return !isName || !this.renamed.has(text);
    return !isName && (LITERALS.includes(text) || !/^([a-z]|=>)/.test(text));
  }

  /**
   * The code with the change in it, if that needs no transformer.
   * @param {Splice} splice
   */
  with({ first, last, text }) {
    const key = `${first}-${last}`;
    if (!this.places.has(key)) this.places.set(key, this.find(first, last));
    const place = this.places.get(key);
    const added = place && attempt(() => wordsOf(text));
    if (!added) return undefined;
    // Semicolons at the edges stay as they are.
    if (/^\s*;/.test(text) || (added.length === place.tokens.length && startsAt(added, 0, place.tokens)))
      return undefined;
    const [words, old] = [tally(added), tally(place.tokens)];
    const isNew = (/** @type {Token} */ { text }) => (words.get(text) ?? 0) > (old.get(text) ?? 0);
    if (!added.filter(isNew).every((token) => this.keeps(token))) return undefined;
    if ([...words.keys()].some((word) => this.ambiguous.has(word))) return undefined;
    // What follows must not run on from the new text.
    if (!place.isClosed && added.at(-1)?.text !== place.tokens.at(-1)?.text) return undefined;
    const between = text.slice(added[0]?.start ?? 0, added.at(-1)?.end ?? 0);
    return this.code.slice(0, place.start) + between + this.code.slice(place.end);
  }
}

/** @type {Map<string, {code: string, transformed?: Transformed | null}>} What the runner last made of each unchanged file. */
const outputs = new Map();

const patches = {
  /** @type {Set<string>} The files that are changed on disk. */
  written: new Set(),
  /** @type {{file: string, base: string, code: string, isLost?: boolean} | undefined} */
  current: undefined,

  /**
   * What the runner would make of a file with this change, if that needs no transformer.
   * @param {string} file
   * @param {string} source
   * @param {Splice} splice
   */
  codeWith(file, source, splice) {
    const output = outputs.get(file);
    if (!output) return undefined;
    if (output.transformed === undefined)
      output.transformed = attempt(() => new Transformed(source, output.code)) ?? null;
    return output.transformed?.with(splice);
  },

  /**
   * Makes this change the current patch, if it needs no transformer.
   * @param {string} file
   * @param {string} source
   * @param {Splice} splice
   */
  make(file, source, splice) {
    const code = patches.codeWith(file, source, splice);
    patches.current = code === undefined ? undefined : { file, base: outputs.get(file)?.code ?? "", code };
    return code !== undefined;
  },

  /**
   * The code to run in place of what the runner has made of a file.
   * @param {string} code
   * @param {string} file
   */
  onto(code, file) {
    const { current } = patches;
    if (current?.file === file && current.base === code) return current.code;
    // A file may be loaded in two ways, such as by `import` and by `require`.
    if (current?.file === file) current.isLost = true;
    if (!patches.written.has(file) && outputs.get(file)?.code !== code) outputs.set(file, { code });
    return code;
  },
};

/** How many processes and threads the tests have started. */
const started = { count: 0 };

/** Another process or thread reads the file from disk, and so misses the patch. */
function noticeChildren() {
  const children = /** @type {any} */ (require("node:child_process"));
  const lose = () => {
    started.count++;
    if (patches.current) patches.current.isLost = true;
  };
  const starters = ["spawnSync", "execSync", "execFileSync"].map((name) => [children, name]);
  for (const [owner, name] of [...starters, [children.ChildProcess.prototype, "spawn"]]) {
    owner[name] = new Proxy(owner[name], { apply: (start, self, args) => (lose(), Reflect.apply(start, self, args)) });
  }
  process.on("worker", lose);
  require("node:module").syncBuiltinESMExports();
}

module.exports = { noticeChildren, patches, started };
