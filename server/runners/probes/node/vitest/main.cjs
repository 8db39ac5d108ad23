// The entry for Vitest: starts it on the script's arguments, with the probe's runner in each of its projects.
"use strict";

const { createRequire } = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { folder, fs, plan, relative, request, send, shuffleSeed } = require("../core/channel.cjs");
const { FileRun, nameOf, wantsFile } = require("../core/file-run.cjs");
const { packageFolder, sendVersions } = require("../core/packages.cjs");
const { attempt, describeError } = require("../core/values.cjs");
const { CHANGED, FILES } = require("./signals.cjs");

const home = packageFolder(plan.dir, "vitest");
const isWorker = request.mode === "worker";
/** Without a provider Vitest would not start, and no threshold could be checked. */
const checksThresholds =
  request.all_checks &&
  ["v8", "istanbul"].some((name) => attempt(() => packageFolder(plan.dir, `@vitest/coverage-${name}`)));
/** For type tests Vitest has the compiler keep notes in Vitest's own folder, which may be read-only here. */
const UNWRITTEN_MEMORY = /^error TS5033: [^\n]*\.tsbuildinfo[^\n]*\s*$/;
const startedAt = Date.now();

/**
 * Vitest loads a runner through Vite, so this is only a bridge to the probe, which Node.js loads.
 * @param {string | undefined} own The project's own runner.
 * @param {number} index
 * @param {boolean} passWithNoTests
 */
function bridge(own, index, passWithNoTests) {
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
    `export default createRequire(${probe})(${probe}).extend(Base, vitest, ${passWithNoTests});`,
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

/**
 * Runs that are compared must shuffle alike. Where the project sets no seed, Vitest has taken the time of day.
 * @param {{seed?: number}} sequence
 */
function pinSeed(sequence) {
  const { seed = startedAt } = sequence;
  if (seed >= startedAt && seed <= Date.now()) sequence.seed = shuffleSeed;
}

/**
 * The tests among these tasks, at any depth.
 * @param {any[]} tasks
 * @returns {any[]}
 */
const testsOf = (tasks) => tasks.flatMap((task) => (task.tasks ? testsOf(task.tasks) : [task]));

/**
 * Type tests never run: the compiler judges them, and only this process hears of it.
 * @param {any} file
 */
function reportTypeTests(file) {
  const run = new FileRun(file.filepath);
  /** @type {(task: any, parent?: string) => void} */
  const report = (task, parent) => {
    const { state, errors: [cause] = [] } = task.result ?? {};
    const error = cause && describeError(cause);
    if (task.tasks) {
      if (error) run.fail(error);
      for (const inner of task.tasks) report(inner, task === file ? undefined : run.within(parent, task.name));
    } else {
      const status = state === "pass" ? "passed" : state === "fail" ? "failed" : "skipped";
      run.finish(run.name(parent, task.name), { status, error });
    }
  };
  report(file);
  run.close();
}

/** @param {any} vitest */
function onInit(vitest) {
  const passWithNoTests = Boolean(vitest.config.passWithNoTests);
  // Whether no file at all is an error is for redgreen to say.
  vitest.config.passWithNoTests = true;
  pinSeed(vitest.config.sequence);
  for (const [index, project] of vitest.projects.entries()) {
    const { config, globTestFiles } = project;
    if (config.browser?.enabled) {
      send({
        type: "problem",
        text: "Vitest's browser mode is not supported; select the other projects with `--project`",
      });
    }
    config.runner = bridge(config.runner, index, passWithNoTests);
    pinSeed(config.sequence);
    Object.assign(config, { bail: 0, includeTaskLocation: !isWorker });
    if (isWorker) Object.assign(config, { pool: "forks", disableConsoleIntercept: true });
    (project.server ?? project.vite).config.server.fs.allow.push(folder);
    /** @param {unknown[]} args */
    project.globTestFiles = async (...args) => {
      const found = await globTestFiles.apply(project, args);
      const wanted = (found.testFiles ?? found).filter(wantsFile);
      const testFiles = isWorker ? claim(wanted) : wanted;
      const typecheckTestFiles = request.all_checks ? found.typecheckTestFiles?.filter(wantsFile) : [];
      return found.testFiles ? { testFiles, typecheckTestFiles } : testFiles;
    };
  }
  const { catchError } = vitest.state;
  /** @type {(error: any, ...rest: unknown[]) => void} */
  vitest.state.catchError = (error, ...rest) => {
    if (!UNWRITTEN_MEMORY.test(error?.message)) catchError.call(vitest.state, error, ...rest);
  };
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
  const { filter, options } = parseCLI(["vitest", "run", ...plan.args, ...plan.coverage]);
  const vitest = await startVitest("test", filter, {
    ...options,
    ...{ run: true, watch: false, ui: false, api: false, update: request.writes_snapshots, changed: false },
    ...(checksThresholds ? {} : { coverage: { enabled: false } }),
    ...(request.all_checks ? {} : { typecheck: { enabled: false } }),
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
  for (const file of vitest.state.getFiles()) if (file.meta?.typecheck) reportTypeTests(file);
  const states = testsOf(vitest.state.getFiles()).map((test) => test.result?.state);
  const [passed, failed] = ["pass", "fail"].map((wanted) => states.filter((state) => state === wanted).length);
  send({ type: "tally", passed, failed });
  if (!process.exitCode || unhandled.length || vitest.state.getFiles().length)
    for (const type of ["hello", "end"]) send({ type });
  process.exit();
}

sendVersions(send, home);
main();
