// Jest's `testResultsProcessor`, which is the last thing that it calls: reports its own count, and sees that it ends.
"use strict";

const { send } = require("../core/channel.cjs");

/** What tests have left running may still fail the run for this long. Jest itself complains after a second. */
const LINGER = 1000;

/** @param {{numPassedTests: number, numFailedTests: number}} results */
module.exports = (results) => {
  send({ type: "tally", passed: results.numPassedTests, failed: results.numFailedTests });
  setTimeout(() => process.exit(), LINGER).unref();
  return results;
};
