// Reports, as one more test for each tsconfig, whether the tree has type errors that the job's first tree had not.
//
// Arguments: a file in the channel with both trees' texts of the files that differ, then the tsconfig files.
// The first tree is checked only if this one has errors, so a clean project pays for one run of the compiler.
"use strict";

const { spawnSync } = require("node:child_process");
const path = require("node:path");
const { absolute, fs, now, relative, request, send } = require("./core/channel.cjs");
const { commandScript } = require("./core/packages.cjs");

/**
 * @typedef {{file?: string, line: number, code: string, text: string}} TypeError
 * @typedef {Record<string, string | null>} Texts
 */

const MAX_LISTED = 10;
const [differences, ...configs] = process.argv.slice(2);
/** @type {{before: Texts, after: Texts}} */
const { before, after } = JSON.parse(fs.readFileSync(differences, "utf8"));

/**
 * The compiler's other interfaces differ between its versions. Its plain diagnostics do not, and its exit code
 * still counts if none can be read.
 * @param {string} config
 * @returns {TypeError[]}
 */
function check(config) {
  const cwd = path.dirname(absolute(config));
  const memory = path.join(cwd, `.redgreen-${path.basename(config)}.tsbuildinfo`);
  const options = [
    "-p",
    absolute(config),
    "--noEmit",
    "--pretty",
    "false",
    "--incremental",
    "--tsBuildInfoFile",
    memory,
  ];
  const command = [...process.execArgv, commandScript(cwd, "typescript", "tsc"), ...options];
  const { status, stdout } = spawnSync(process.execPath, command, { cwd, encoding: "utf8", maxBuffer: 1 << 28 });
  const errors = [...stdout.matchAll(/^(?:(.+)\((\d+),\d+\): )?error (TS\d+): (.*)$/gm)].map(
    ([, file, line, code, text]) => {
      return { file: file && (relative(path.resolve(cwd, file)) ?? file), line: Number(line), code, text };
    },
  );
  return errors.length || status === 0 ? errors : [{ line: 0, code: "tsc", text: `the compiler ended with ${status}` }];
}

/** @param {Texts} texts */
function lay(texts) {
  for (const [file, text] of Object.entries(texts)) {
    fs.mkdirSync(path.dirname(absolute(file)), { recursive: true });
    if (text === null) fs.rmSync(absolute(file), { force: true });
    else fs.writeFileSync(absolute(file), Buffer.from(text, "base64"));
  }
}

/**
 * An edit moves old errors and may reword them, so they are matched by file and code, those with equal text first.
 * @param {TypeError[]} errors
 * @param {TypeError[]} old
 */
function added(errors, old) {
  for (const byText of [true, false]) {
    errors = errors.filter(({ file, code, text }) => {
      const index = old.findIndex((it) => it.file === file && it.code === code && (!byText || it.text === text));
      if (index >= 0) old.splice(index, 1);
      return index < 0;
    });
  }
  return errors;
}

send({ type: "hello" });
for (const config of configs) {
  const [id, began] = [`${config}::no new type errors`, now()];
  if (request.skip.includes(id)) continue;
  let errors = Object.keys(before).length ? check(config) : [];
  if (errors.length) {
    lay(before);
    errors = added(errors, check(config));
    lay(after);
  }
  const lines = errors.map(({ file, line, code, text }) => `${file ? `${file}:${line}: ` : ""}${code} ${text}`);
  const frames = errors
    .slice(0, 1)
    .flatMap(({ file, line }) => (file && !file.startsWith("..") ? [{ file, line }] : []));
  const error = errors.length
    ? { kind: "TypeCheckError", message: lines.slice(0, MAX_LISTED).join("\n"), frames }
    : undefined;
  send({ type: "result", id, status: error ? "failed" : "passed", error, seconds: (now() - began) / 1000 });
}
send({ type: "end" });
