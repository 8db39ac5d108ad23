// What Vitest's main process and a worker's test process tell each other.
"use strict";

const path = require("node:path");
const { folder } = require("../core/channel.cjs");

module.exports = {
  /** Put before a path, says that the file has new text. */
  CHANGED: "redgreen-changed:",
  /** Lists the test files that the worker can run. */
  FILES: path.join(folder, "files.json"),
};
