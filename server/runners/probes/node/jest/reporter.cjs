// Reports what only Jest's main process knows: that a file could not be run at all, and that the run is complete.
"use strict";

const { request, send } = require("../core/channel.cjs");
const { nameOf } = require("../core/file-run.cjs");
const { describeError } = require("../core/values.cjs");

module.exports = class Reporter {
  static state = { isComplete: false };

  /**
   * @param {{path: string}} test
   * @param {{testExecError?: unknown}} result
   */
  onTestResult(test, { testExecError }) {
    if (testExecError)
      send({ type: "result", id: nameOf(test.path), status: "failed", error: describeError(testExecError) });
  }

  async onRunComplete() {
    Reporter.state.isComplete = true;
    if (request.mode === "worker") await require("./warm.cjs").serveFiles();
  }
};
