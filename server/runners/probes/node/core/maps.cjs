// Leads from a position in the code that runs to the line that the user wrote.
"use strict";

const { SourceMap } = require("node:module");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const { fs, relative, request } = require("./channel.cjs");

/**
 * `find` takes a line counted from 1 and a column counted from 0. `files` are the sources that lie in the tree.
 * @typedef {{files: string[], find(line: number, column: number): [string, number] | undefined}} Origin
 * @typedef {() => object | undefined} MapSource Gives the map that a runner keeps apart from the code.
 */

/**
 * @param {string} code
 * @param {string} file
 * @param {MapSource} [kept]
 * @returns {{payload: any, base: string} | undefined}
 */
function mapOf(code, file, kept) {
  const at = code.lastIndexOf("//# sourceMappingURL=");
  const url = at < 0 ? undefined : /^[^=]*=([^\s"'`]+)[ \t]*$/m.exec(code.slice(at))?.[1];
  const base = path.dirname(file);
  try {
    if (url?.startsWith("data:")) {
      return { payload: JSON.parse(Buffer.from(url.slice(url.indexOf(",") + 1), "base64").toString()), base };
    }
    const payload = kept?.();
    if (payload) return { payload, base };
    const beside = url && path.resolve(base, decodeURIComponent(url));
    return beside ? { payload: JSON.parse(fs.readFileSync(beside, "utf8")), base: path.dirname(beside) } : undefined;
  } catch {
    // Code whose map is lost or damaged stands for itself.
    return undefined;
  }
}

/**
 * @param {string} code What runs for `file`.
 * @param {string} file
 * @param {MapSource} [kept]
 * @returns {Origin}
 */
function originOf(code, file, kept) {
  const [own, map] = [relative(file) ?? file, mapOf(code, file, kept)];
  if (!map?.payload.sources?.length) return { files: [own], find: (line) => [own, line] };
  /** @type {string[]} */
  const sources = map.payload.sources;
  /** @param {string} source */
  const locate = (source) => {
    const named = source.startsWith("file:") ? fileURLToPath(source) : source;
    const found = path.resolve(map.base, map.payload.sourceRoot ?? "", named);
    // A bundle that was built in the user's own folder may name its sources there.
    const inside = found.startsWith(`${request.workspace}/`)
      ? request.root + found.slice(request.workspace.length)
      : found;
    if (fs.existsSync(inside)) return relative(inside);
    // Transformers disagree on what a relative source is relative to.
    return sources.length === 1 && path.basename(named) === path.basename(file) ? own : undefined;
  };
  const names = new Map(sources.map((source) => [source, locate(source ?? "")]));
  const files = [...names.values()].filter((name) => name !== undefined);
  /** @type {SourceMap | undefined} */
  let parsed;
  return {
    files,
    find(line, column) {
      parsed ??= new SourceMap({ ...map.payload, sourceRoot: "" });
      const entry = /** @type {Partial<import("node:module").SourceMapping>} */ (parsed.findEntry(line - 1, column));
      // Helpers that a transformer puts in front have no place of their own, and fall to the start of the source.
      const isHelper = entry.originalLine === 0 && entry.originalColumn === 0 && entry.generatedColumn !== column;
      const name = entry.generatedLine === line - 1 && !isHelper ? names.get(entry.originalSource ?? "") : undefined;
      return name === undefined ? undefined : [name, (entry.originalLine ?? 0) + 1];
    },
  };
}

/** @type {Map<string, Origin | undefined>} */
const onDisk = new Map();

/**
 * The origin of a file as it lies on disk, such as a build's output. Nothing if there is no such file.
 * @param {string} file
 */
function originOnDisk(file) {
  if (!onDisk.has(file)) {
    const isFile = fs.statSync(file, { throwIfNoEntry: false })?.isFile();
    const code = isFile && /\.[cm]?js$/.test(file) ? fs.readFileSync(file, "utf8") : "";
    onDisk.set(file, isFile ? originOf(code, file) : undefined);
  }
  return onDisk.get(file);
}

module.exports = { originOf, originOnDisk };
