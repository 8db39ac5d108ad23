// Picks the wanted files among those that Jest has found. Its own arguments would read their names as patterns.
"use strict";

const { wantsFile } = require("../core/file-run.cjs");

/**
 * Jest 30 looks for paths in the answer, and earlier versions for objects.
 * @param {string[]} paths
 */
module.exports = (paths) => ({ filtered: paths.filter(wantsFile).flatMap((test) => [test, { test }]) });
