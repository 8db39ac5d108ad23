// Finds the project's packages as its own code would, so that Plug'n'Play and every layout of node_modules work.
"use strict";

const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");

/**
 * The folder of a package, which need not export its manifest.
 * @param {string} from A folder.
 * @param {string} name
 */
function packageFolder(from, name) {
  const resolver = createRequire(path.join(from, "package.json"));
  if (process.versions.pnp) return path.resolve(resolver("pnpapi").resolveToUnqualified(name, `${from}/`));
  const folders = (resolver.resolve.paths(name) ?? []).map((modules) => path.join(modules, name));
  const found = folders.find((folder) => fs.existsSync(path.join(folder, "package.json")));
  if (!found) throw new Error(`${name} is not installed for ${from}`);
  return fs.realpathSync(found);
}

/**
 * The script behind one of a package's commands.
 * @param {string} from
 * @param {string} name
 * @param {string} command
 */
function commandScript(from, name, command) {
  const folder = packageFolder(from, name);
  const { bin } = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  return path.join(folder, typeof bin === "string" ? bin : bin[command]);
}

/**
 * Tells the versions of Node.js and of a runner.
 * @param {(message: object) => void} send
 * @param {string} [folder] The runner's package.
 * @returns {string} The runner's version.
 */
function sendVersions(send, folder) {
  send({ type: "version", name: "Node.js", version: process.versions.node });
  if (!folder) return process.versions.node;
  const { name, version } = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  send({ type: "version", name, version });
  return version;
}

/**
 * Runs a script as the main module, which it can be only once the present one has finished loading.
 * @param {string} script
 * @param {string[]} args
 */
function runAsMain(script, args) {
  process.argv.splice(1, Infinity, script, ...args);
  setImmediate(() => require("node:module").runMain());
}

module.exports = { commandScript, packageFolder, runAsMain, sendVersions };
