// The entry for node:test: runs each file in a process of its own, or serves as a worker.
//
// It takes the place of `node --test`, which reads file names as patterns and costs a process even for one file.
"use strict";

const { plan, request, send } = require("../core/channel.cjs");
const { wantsFile } = require("../core/file-run.cjs");
const { sendVersions } = require("../core/packages.cjs");
const { testFiles } = require("./files.cjs");

/** @param {string} name */
const flag = (name) => process.execArgv.findLast((it) => it.startsWith(`${name}=`))?.slice(name.length + 1);
const globalSetup = flag("--test-global-setup");
const snapshots = request.writes_snapshots ? ["--test-update-snapshots"] : [];

sendVersions(send);

/** @param {() => Promise<unknown>} work */
async function withGlobalSetup(work) {
  const hooks = globalSetup && (await import(require("node:url").pathToFileURL(globalSetup).href));
  await hooks?.globalSetup?.();
  await work();
  await hooks?.globalTeardown?.();
}

/**
 * Only `node --test` itself can sum up the coverage of several files, so it runs them once more.
 * @param {string[]} files
 */
function checkThresholds(files) {
  const { spawnSync } = require("node:child_process");
  const args = [...process.execArgv, ...plan.coverage, "--test", ...files];
  if (spawnSync(process.execPath, args, { stdio: "inherit" }).status !== 0) process.exitCode = 1;
}

/** @param {string[]} all */
async function runAll(all) {
  const files = [...all];
  const { spawn } = require("node:child_process");
  const { once } = require("node:events");
  const concurrency = Number(flag("--test-concurrency")) || Math.max(require("node:os").availableParallelism() - 1, 1);
  const runNextFiles = async () => {
    for (let file; (file = files.shift());) {
      const child = spawn(process.execPath, [...process.execArgv, ...snapshots, __filename, file], {
        stdio: "inherit",
      });
      const [code] = await once(child, "exit");
      if (code !== 0) process.exitCode = 1;
      // redgreen names the test that took the process down, and starts again after it.
      if (code === null) files.length = 0;
    }
  };
  send({ type: "hello" });
  await withGlobalSetup(() => Promise.all(Array.from({ length: concurrency }, runNextFiles)));
  if (plan.coverage.length && all.length && !process.exitCode) checkThresholds(all);
  send({ type: "end" });
}

const files = process.argv[2] ? [process.argv[2]] : testFiles(plan.args).filter(wantsFile);
if (request.mode === "worker") withGlobalSetup(() => require("./warm.cjs").serveFiles(files));
// The file must be the main module, which it can be only once this one has finished loading.
else if (process.argv[2] || (files.length === 1 && !globalSetup && !plan.coverage.length && !snapshots.length))
  setImmediate(require("./cold.cjs").runFile, files[0]);
else runAll(files);
