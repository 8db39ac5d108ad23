// The packages that make up the project's own Jest.
"use strict";

const { createRequire } = require("node:module");
const { plan } = require("../core/channel.cjs");
const { packageFolder } = require("../core/packages.cjs");

const home = packageFolder(plan.dir, plan.home);
const core = packageFolder(plan.home === "jest" ? home : packageFolder(home, "jest"), "@jest/core");

/** @type {(name: string) => any} */
const fromCore = createRequire(`${core}/package.json`);

/** @returns {(...args: unknown[]) => Promise<any>} */
function circus() {
  const runner = createRequire(`${packageFolder(core, "jest-config")}/package.json`)("jest-circus/runner");
  return runner.default ?? runner;
}

module.exports = { circus, fromCore };
