// The entry for Vitest: starts it on the script's arguments, with the probe's runner in each of its projects.
"use strict";

const { createRequire } = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { folder, fs, plan, relative, request, send } = require("../core/channel.cjs");
const { nameOf, wantsFile } = require("../core/file-run.cjs");
const { packageFolder, sendVersions } = require("../core/packages.cjs");
const { describeError } = require("../core/values.cjs");
const { CHANGED, FILES } = require("./signals.cjs");

const home = packageFolder(plan.dir, "vitest");
const isWorker = request.mode === "worker";

/**
 * Vitest loads a runner through Vite, so this is only a bridge to the probe, which Node.js loads.
 * @param {string | undefined} own The project's own runner.
 * @param {number} index
 */
function bridge(own, index) {
  const isApart = fs.existsSync(path.join(home, "dist/runners.js"));
  const hasMoved = fs.readFileSync(path.join(home, "dist/index.js"), "utf8").includes(" TestRunner");
  const [source, name] = own
    ? [own, "default"]
    : isApart && !hasMoved
      ? ["vitest/runners", "VitestTestRunner"]
      : ["vitest", "TestRunner"];
  const [probe, file] = [JSON.stringify(path.join(__dirname, "runner.cjs")), path.join(folder, `runner${index}.mjs`)];
  const lines = [
    `import { createRequire } from "node:module";`,
    `import * as vitest from "vitest";`,
    `import { ${name} as Base } from ${JSON.stringify(own ? source : path.join(home, source === "vitest" ? "dist/index.js" : "dist/runners.js"))};`,
    `export default createRequire(${probe})(${probe}).extend(Base, vitest);`,
  ];
  fs.writeFileSync(file, lines.join("\n"));
  return file;
}

/** @param {string} file */
const environmentOf = (file) => /@(?:vitest|jest)-environment\s+([\w-]+)/.exec(fs.readFileSync(file, "utf8"))?.[1];

/**
 * A worker is one process, so it takes only the files that share the project and the environment of its first test.
 * @param {string[]} files
 * @returns {string[]} The file that Vitest is to start it with.
 */
function claim(files) {
  const first =
    files.find((file) => nameOf(file) === request.tests?.[0].split("::")[0]) ?? (request.tests ? undefined : files[0]);
  if (!first || fs.existsSync(FILES)) return [];
  fs.writeFileSync(FILES, JSON.stringify(files.filter((file) => environmentOf(file) === environmentOf(first))));
  return [first];
}

/** @param {any} vitest */
function onInit(vitest) {
  for (const [index, project] of vitest.projects.entries()) {
    const { config, globTestFiles } = project;
    if (config.browser?.enabled) {
      send({
        type: "problem",
        text: "Vitest's browser mode is not supported; select the other projects with `--project`",
      });
    }
    config.runner = bridge(config.runner, index);
    Object.assign(config, { bail: 0, includeTaskLocation: !isWorker });
    if (isWorker) Object.assign(config, { pool: "forks", disableConsoleIntercept: true });
    (project.server ?? project.vite).config.server.fs.allow.push(folder);
    /** @param {unknown[]} args */
    project.globTestFiles = async (...args) => {
      const found = await globTestFiles.apply(project, args);
      const wanted = (found.testFiles ?? found).filter(wantsFile);
      const testFiles = isWorker ? claim(wanted) : wanted;
      return found.testFiles ? { testFiles, typecheckTestFiles: [] } : testFiles;
    };
  }
  // The one call from a test process that reaches an object of Vitest's public interface, and waits for it.
  const { resolvePath } = vitest.snapshot;
  /** @type {(file: string, ...rest: unknown[]) => unknown} */
  vitest.snapshot.resolvePath = (file, ...rest) =>
    file.startsWith(CHANGED)
      ? invalidate(vitest, file.slice(CHANGED.length))
      : resolvePath.call(vitest.snapshot, file, ...rest);
}

/**
 * @param {any} vitest
 * @param {string} file
 */
function invalidate(vitest, file) {
  (vitest.invalidateFile ?? vitest.updateLastChanged).call(vitest, file);
  // Up to Vitest 3 there is a second cache, which tells versions apart only by the millisecond.
  for (const { vitenode } of vitest.projects) {
    for (const cache of vitenode ? [vitenode.fetchCache, ...Object.values(vitenode.fetchCaches)] : [])
      cache.delete(file);
  }
}

async function main() {
  const entry = createRequire(path.join(home, "package.json"))("./package.json").exports["./node"];
  const { parseCLI, startVitest } = await import(pathToFileURL(path.join(home, entry.default ?? entry.import)).href);
  const { filter, options } = parseCLI(["vitest", "run", ...plan.args]);
  const vitest = await startVitest("test", filter, {
    ...options,
    // Runs that are compared must shuffle alike.
    sequence: { ...options.sequence, seed: 1 },
    ...{ run: true, watch: false, ui: false, api: false, update: false, changed: false, passWithNoTests: true },
    coverage: { enabled: false },
    typecheck: { enabled: false },
    reporter: undefined,
    reporters: [{ onInit }],
  });
  const unhandled = vitest.config.dangerouslyIgnoreUnhandledErrors ? [] : vitest.state.getUnhandledErrors();
  for (const error of unhandled) {
    const id = error?.VITEST_TEST_PATH ? nameOf(error.VITEST_TEST_PATH) : (relative(plan.dir) ?? ".");
    // A process that died has left a test running, which redgreen names itself.
    if (/worker (forks |threads )?(exited unexpectedly|emitted error)/i.test(error?.message)) process.exitCode = 1;
    else send({ type: "result", id, status: "failed", error: describeError(error) });
  }
  if (!process.exitCode || unhandled.length || vitest.state.getFiles().length)
    for (const type of ["hello", "end"]) send({ type });
  process.exit();
}

sendVersions(send, home);
main();
