// Lists the files that `node --test` would run, by the rules of this version of Node.js.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const TEST_NAME = /^(test(-.+)?|.+[._-]test)$/;
const takesGlobs = Number(process.versions.node.split(".")[0]) >= 21;
const stripsTypes = takesGlobs && Boolean(process.features.typescript);

/**
 * @param {string} folder
 * @returns {string[]}
 */
function filesBelow(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(folder, entry.name);
    if (entry.name === "node_modules" || entry.name === ".git" || (takesGlobs && entry.name.startsWith("."))) return [];
    return entry.isDirectory() ? filesBelow(file) : [file];
  });
}

/** @param {string} folder */
function testsBelow(folder) {
  const top = folder === process.cwd() && takesGlobs ? folder : path.dirname(folder);
  return filesBelow(folder).filter((file) => {
    const { dir, name, ext } = path.parse(path.relative(top, file));
    const runs = /^\.[cm]?js$/.test(ext) || (stripsTypes && /^\.[cm]?ts$/.test(ext));
    return runs && (TEST_NAME.test(name) || dir.split(path.sep).includes("test"));
  });
}

/**
 * Node.js 20 has no globs, but wrappers such as borp bring their own.
 * @param {string} pattern
 */
function matching(pattern) {
  if (fs.globSync) return fs.globSync(pattern, { exclude: (name) => path.basename(String(name)) === "node_modules" });
  /** @type {Record<string, string>} */
  const meanings = { "**/": "(?:[^./][^/]*/)*", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")", ",": "|" };
  const source = path
    .normalize(pattern)
    .replace(/\*\*\/?|[*?{},.+^$()|\\]/g, (token) => meanings[token] ?? `\\${token}`);
  const expression = new RegExp(`^${source}$`);
  return filesBelow(process.cwd()).filter((file) => expression.test(path.relative(".", file)));
}

/** @param {string[]} patterns Files, folders and globs; none for the default. */
function testFiles(patterns) {
  const found = (patterns.length ? patterns : ["."]).flatMap((pattern) => {
    const kind = fs.statSync(pattern, { throwIfNoEntry: false });
    if (!kind) return matching(pattern);
    return kind.isDirectory() ? testsBelow(path.resolve(pattern)) : [pattern];
  });
  return [...new Set(found.map((file) => path.resolve(file)))].sort();
}

module.exports = { testFiles };
