// The worker for Vitest: stays in the test process of one file, and collects and runs a file anew for each trial.
"use strict";

const { createRequire } = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { fs, plan, relative } = require("../core/channel.cjs");
const { checkpoint } = require("../core/checkpoint.cjs");
const { nameOf } = require("../core/file-run.cjs");
const { packageFolder } = require("../core/packages.cjs");
const { serve } = require("../core/worker.cjs");
const { CHANGED, FILES } = require("./signals.cjs");

const { setImmediate } = require("node:timers");

/**
 * Vitest's own loop over a file. Version 5 has it in its bundle, under a name that changes.
 * @returns {Promise<(files: unknown[], runner: object) => Promise<unknown>>}
 */
async function findStartTests() {
  const home = packageFolder(plan.dir, "vitest");
  const [chunks, { dependencies }] = [path.join(home, "dist/chunks"), createRequire(`${home}/`)("./package.json")];
  const declares = (/** @type {string} */ file) => fs.readFileSync(file, "utf8").includes("async function startTests(");
  const file = dependencies["@vitest/runner"]
    ? path.join(packageFolder(home, "@vitest/runner"), "dist/index.js")
    : fs
        .readdirSync(chunks)
        .map((name) => path.join(chunks, name))
        .find(declares);
  return Object.values(await import(pathToFileURL(file ?? "").href)).find((it) => it?.name === "startTests");
}

/**
 * Never returns.
 * @param {any} runner
 * @param {any} vitest The module.
 */
async function serveFiles(runner, { vi }) {
  const [startTests, state] = [await findStartTests(), /** @type {any} */ (globalThis).__vitest_worker__];
  const { mocker } = runner.moduleRunner ?? runner.__vitest_executor;
  const modules = state.evaluatedModules?.idToModuleMap ?? state.moduleCache;
  // Nobody listens to a trial's progress, and each word to the main process costs time.
  for (const name of ["onTaskUpdate", "onCollected", "onCollectStart"])
    runner[name] = Object.getPrototypeOf(runner)[name];
  for (const name of /** @type {const} */ (["uncaughtException", "unhandledRejection"])) {
    process.removeAllListeners(name).on(name, (error) => runner.fileRun?.fail(runner.fileRun.describe(error)));
  }
  const [restore, { testTimeout }] = [checkpoint([globalThis, process.env]), runner.config];
  const page = /** @type {any} */ (globalThis).document?.documentElement;
  const markup = page?.innerHTML;
  /** @type {string[]} */
  const files = JSON.parse(fs.readFileSync(FILES, "utf8"));

  await serve({
    files: new Map(files.map((file) => [nameOf(file), file])),
    async changed(texts) {
      for (const file of texts.keys()) {
        await state.rpc.resolveSnapshotPath(CHANGED + file);
        for (const node of state.evaluatedModules?.getModulesByFile(file) ?? [])
          state.evaluatedModules.invalidateModule(node);
      }
    },
    async run(filepath, batch) {
      mocker.reset?.();
      vi.resetModules();
      for (const id of [...modules.keys()].filter((it) => it.startsWith("mock:"))) {
        if (state.evaluatedModules) state.evaluatedModules.invalidateModule(modules.get(id));
        else modules.delete(id);
      }
      for (const name in require.cache) if (relative(name)) delete require.cache[name];
      // A limit is fixed when its test is declared.
      const limit = Math.ceil(Math.max(1, ...batch.tests.map((id) => batch.limits(id)[0])));
      runner.config.testTimeout = Math.min(testTimeout || limit, limit);
      [runner.batch, state.filepath] = [batch, filepath];
      await startTests(
        [state.ctx.files.every((/** @type {unknown} */ it) => typeof it === "string") ? filepath : { filepath }],
        runner,
      );
      vi.useRealTimers();
      vi.restoreAllMocks();
      vi.unstubAllGlobals();
      vi.unstubAllEnvs();
      // A rejection that nobody handles is noticed only once the queue of promises is empty.
      await new Promise((resolve) => setImmediate(resolve));
      restore();
      if (page) page.innerHTML = markup;
    },
  });
  process.kill(process.ppid);
  await new Promise(() => {});
}

module.exports = { serveFiles };
