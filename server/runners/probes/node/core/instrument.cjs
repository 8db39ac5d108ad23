// Adds line counters, loop guards and watch points to JavaScript that is about to run.
//
// Invariant: text is only inserted, between marks, and never holds a line break. So lines stay where they are, and the
// original can be had back.
"use strict";

const { parse } = require("./parser.cjs");

const [OPEN, CLOSE] = ["/*<rg*/", "/*rg>*/"];
const GUARD = "--__rg.fuel<0&&__rg.refuel()";
const LOOPS = new Set(["ForStatement", "ForInStatement", "ForOfStatement", "WhileStatement", "DoWhileStatement"]);
const FUNCTIONS = new Set(["FunctionDeclaration", "FunctionExpression", "ArrowFunctionExpression"]);
/** Statements that do nothing where they stand. */
const INERT = new Set(["FunctionDeclaration", "ImportDeclaration", "ExportAllDeclaration", "EmptyStatement"]);

/**
 * @typedef {[string, number]} Line
 * @typedef {{lines: Line[], head?: Line, guarded?: boolean, echo?: Site}} Site Code that runs as one.
 * @typedef {object} Options
 * @property {import("./maps.cjs").Origin} origin
 * @property {string} [counters] The property of `__rg.counters` that takes the coverage.
 * @property {{file: string, line: number}[]} [watch]
 * @property {string} [prologue] A statement to run first.
 * @property {string} [importer] An expression whose `import` method stands in for `import()`.
 */

class Walk {
  /** @param {Options} options */
  constructor(options) {
    this.options = options;
    this.mapped = Boolean(options.counters || options.watch?.length);
    /** @type {Site[]} */
    this.sites = [];
    /** @type {{at: number, before: string, site?: Site, after: string}[]} */
    this.insertions = [];
  }

  /**
   * @param {number} at
   * @param {string} before
   * @param {string} after
   * @param {boolean} [guarded]
   */
  site(at, before, after, guarded) {
    /** @type {Site} */
    const site = { lines: [], guarded };
    this.sites.push(site);
    this.insertions.push({ at, before, site, after });
    return site;
  }

  /**
   * @param {number} at
   * @param {string} before
   */
  insert(at, before) {
    this.insertions.push({ at, before, after: "" });
  }

  /**
   * A counter goes after the statement before its own, which keeps the columns that `assert` reads its message from.
   * @param {any[]} statements
   * @param {number} at
   */
  list(statements, at) {
    for (const statement of statements) {
      const declared = statement.type.startsWith("Export") ? statement.declaration : statement;
      if (declared && !statement.directive) {
        this.visit(statement, INERT.has(declared.type) || !this.mapped ? undefined : this.site(at, ";", ";"));
      }
      at = statement.end;
    }
  }

  /**
   * @param {any} node The body of a branch, or of the loop whose header is `loop`.
   * @param {{header?: Site}} [loop]
   */
  body(node, loop) {
    const isBlock = node.type === "BlockStatement";
    const start = isBlock ? node.start + 1 : node.start;
    const braces = !isBlock && (loop || this.mapped);
    if (braces) this.insert(start, "{");
    if (loop) this.site(start, ";", ";", true).echo = loop.header;
    this.list(isBlock ? node.body : [node], start);
    if (braces) this.insert(node.end, "}");
  }

  /** @param {any} node */
  function(node) {
    const { body } = node;
    const isBlock = body.type === "BlockStatement";
    const start = isBlock ? afterDirectives(body.body, body.start + 1) : body.start;
    const entry = isBlock ? this.site(start, ";", ";", true) : this.site(start, "(", ",", true);
    for (const parameter of node.params) this.visit(parameter, entry);
    if (isBlock) {
      this.note(node, entry);
      return this.list(body.body, body.start + 1);
    }
    entry.head = undefined;
    this.visit(body, entry);
    this.insert(body.end, ")");
  }

  /**
   * @param {any} node
   * @param {Site | undefined} site
   */
  note(node, site) {
    const line = site && this.mapped && this.options.origin.find(node.loc.start.line, node.loc.start.column);
    if (!line) return;
    site.head ??= line;
    if (!site.lines.findLast((known) => same(known, line))) site.lines.push(line);
  }

  /**
   * @param {any} node
   * @param {Site | undefined} site
   * @returns {void}
   */
  visit(node, site) {
    if (FUNCTIONS.has(node.type)) return this.function(node);
    if (node.type === "BlockStatement") return this.list(node.body, node.start + 1);
    if (node.type === "StaticBlock") return this.list(node.body, node.body[0]?.start);
    if (node.type === "PropertyDefinition" && node.value && this.mapped && !isAnonymous(node.value)) {
      this.visit(node.value, this.site(node.value.start, "(0,", ","));
      return this.insert(node.value.end, ")");
    }
    if (node.type !== "MethodDefinition") this.note(node, site);
    if (node.type === "ImportExpression" && this.options.importer) this.insert(node.start, `${this.options.importer}.`);
    for (const key in node) {
      const child = node[key];
      if (typeof child !== "object" || !child || key === "loc") continue;
      if (key === "body" && LOOPS.has(node.type)) this.body(child, { header: site });
      else if (node.type === "IfStatement" && key !== "test") this.body(child);
      else if (node.type === "SwitchCase" && key === "consequent") this.list(child, child[0]?.start);
      else if (node.type === "MethodDefinition" && key === "key") this.visit(child, undefined);
      else if (Array.isArray(child)) for (const item of child) item?.type && this.visit(item, site);
      else if (typeof child.type === "string") this.visit(child, site);
    }
  }

  /**
   * The sites that stand for each watched line: the statement that starts there, else the one that holds it.
   * @returns {Map<Site | undefined, number[]>}
   */
  watched() {
    const found = new Map();
    for (const [index, { file, line }] of (this.options.watch ?? []).entries()) {
      /** @param {Line | undefined} other */
      const here = (other) => other !== undefined && same(other, [file, line]);
      const starts = this.sites.filter((site) => here(site.head));
      // In `const twice = (n) => n * 2` it is the function's body that has values to show.
      const declares = this.sites.indexOf(starts[0]) + 1;
      const inner = this.sites[declares]?.guarded && starts[1] === this.sites[declares] ? starts.slice(1) : [];
      const chosen = [starts[0] ?? this.sites.find((site) => site.lines.some(here)), ...inner];
      for (const site of chosen) if (site) found.set(site, [...(found.get(site) ?? []), index]);
    }
    return found;
  }
}

/** @type {(a: Line, b: Line) => boolean} */
const same = (a, b) => a[1] === b[1] && a[0] === b[0];

/**
 * Such a value takes its name from where it stands, and would lose it in parentheses.
 * @param {any} node
 */
const isAnonymous = (node) => FUNCTIONS.has(node.type) || node.type === "ClassExpression";

/** @type {(statements: any[], start: number) => number} */
const afterDirectives = (statements, start) => statements.findLast((statement) => statement.directive)?.end ?? start;

/**
 * `lines` has an entry for each counter. `shifts` has the line, the original column and the length of each insertion.
 * Throws a SyntaxError for what is not JavaScript.
 * @param {string} code
 * @param {Options} options
 */
function instrument(code, options) {
  const walk = new Walk(options);
  const program = parse(code, walk.mapped);
  const start = program.body[0]?.start ?? 0;
  if (options.prologue && program.body.length)
    walk.insert(afterDirectives(program.body, start), `;${options.prologue};`);
  walk.list(program.body, start);
  const watched = walk.watched();
  /** @type {Line[][]} */
  const lines = [];
  /** @param {Site} site */
  const effects = (site) => [
    ...(site.guarded ? [GUARD] : []),
    ...(options.counters && site.lines.length
      ? [`__rg.counters.${options.counters}[${lines.push(site.lines) - 1}]=1`]
      : []),
    ...(watched.get(site) ?? watched.get(site.echo) ?? []).map((index) => `__rg.visit(${index},__rg$=>eval(__rg$))`),
  ];
  /** @type {[number, number, number][]} */
  const shifts = [];
  const breaks = /\r\n?|[\n\u2028\u2029]/g;
  let [text, done, line, lineStart, next] = ["", 0, 1, 0, breaks.exec(code)];
  for (const { at, before, site, after } of walk.insertions.sort((a, b) => a.at - b.at)) {
    const work = site ? effects(site).join(",") : "";
    if (site && !work && before === ";") continue;
    const inserted = OPEN + before + (site ? work || "0" : "") + after + CLOSE;
    for (; next && next.index < at; next = breaks.exec(code)) [line, lineStart] = [line + 1, breaks.lastIndex];
    shifts.push([line, at - lineStart, inserted.length]);
    text += code.slice(done, at) + inserted;
    done = at;
  }
  return { code: text + code.slice(done), lines, shifts };
}

/** @param {string} code */
const isInstrumented = (code) => code.includes(OPEN);

/** @param {string} code */
const restore = (code) => (isInstrumented(code) ? code.replace(/\/\*<rg\*\/.*?\/\*rg>\*\//g, "") : code);

module.exports = { instrument, isInstrumented, restore };
