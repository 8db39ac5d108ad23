// The entry for Mocha: runs its own command in this process, with the probe in its classes. main.cjs [SCRIPT ARGUMENT...]
"use strict";

const children = require("node:child_process");
const { createRequire } = require("node:module");
const path = require("node:path");
const { plan, request, send } = require("../core/channel.cjs");
const { commandScript, packageFolder, runAsMain, sendVersions } = require("../core/packages.cjs");
const { keepInterface } = require("./interface.cjs");

/** The first version that can run files in parallel. Older ones refuse an option that they do not know. */
const PARALLEL_SINCE = 8;

const folder = packageFolder(plan.dir, "mocha");
const exported = createRequire(path.join(plan.dir, "package.json"))("mocha");
const Mocha = exported.default ?? exported;
const isRecent = parseInt(sendVersions(send, folder)) >= PARALLEL_SINCE;
const ownArgs = [...plan.args, ...(isRecent ? ["--no-parallel", "--no-watch"] : [])];
const [script, ...args] = process.argv[2]
  ? process.argv.slice(2)
  : [commandScript(plan.dir, "mocha", "mocha"), ...ownArgs];

/** Mocha's command starts Node.js again where that needs flags. The probe goes along, and this process only waits. */
function followRestart() {
  const { spawn } = children;
  /** @type {any} */ (children).spawn = (/** @type {string} */ program, /** @type {any[]} */ ...rest) => {
    const words = Array.isArray(rest[0]) ? rest[0] : [];
    const at = words.findIndex((word) => String(word).startsWith(`${folder}/`));
    if (at < 0 || probe.hasBegun()) return Reflect.apply(spawn, children, [program, ...rest]);
    probe.standDown();
    return spawn(program, [...process.execArgv, ...words.slice(0, at), __filename, ...words.slice(at)], rest[1]);
  };
  require("node:module").syncBuiltinESMExports();
}

keepInterface(Mocha);
const probe = request.mode === "worker" ? require("./warm.cjs").install(Mocha) : require("./cold.cjs").install(Mocha);
if (!process.argv[2]) followRestart();
runAsMain(script, args);
