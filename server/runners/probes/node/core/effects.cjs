// Stops a replayed call that would change files or start a process. Its arguments are made up, and what it did would
// outlast the trial.
//
// Modules keep the functions that they import, so the guards are in place from the start of a worker.
"use strict";

const FILE_CHANGERS = [
  ...["appendFile", "chmod", "chown", "copyFile", "cp", "createWriteStream", "link", "mkdir", "mkdtemp", "rename"],
  ...["rm", "rmdir", "symlink", "truncate", "unlink", "utimes", "writeFile"],
];

const effects = { areBlocked: false, wasAttempted: false };

/**
 * @param {any} owner
 * @param {string} name
 * @param {(args: unknown[]) => boolean} [isHarmless]
 */
function guard(owner, name, isHarmless) {
  if (!owner[name]) return;
  owner[name] = new Proxy(owner[name], {
    apply(act, self, args) {
      if (!effects.areBlocked || isHarmless?.(args)) return Reflect.apply(act, self, args);
      effects.wasAttempted = true;
      throw new Error(`${name} is not allowed in a replay`);
    },
  });
}

/** @param {unknown[]} args Those of `open`. */
const onlyReads = ([, flags]) => !flags || flags === "r" || typeof flags === "function";

/** ES modules see the guards after `syncBuiltinESMExports`. */
function guardEffects() {
  const files = require("node:fs");
  const children = require("node:child_process");
  for (const name of [...FILE_CHANGERS, "open"]) {
    const isHarmless = name === "open" ? onlyReads : undefined;
    guard(files, name, isHarmless);
    guard(files, `${name}Sync`, isHarmless);
    guard(files.promises, name, isHarmless);
  }
  for (const name of ["spawnSync", "execSync", "execFileSync"]) guard(children, name);
  guard(children.ChildProcess.prototype, "spawn");
  guard(process, "kill");
}

module.exports = { effects, guardEffects };
