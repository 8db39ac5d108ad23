// Loads the probe into Jest and its workers before Jest starts to transform what it requires.
"use strict";

// A child that a test forks inherits this flag too.
if (process.argv[1]?.endsWith("/command.cjs")) require("./launch.cjs").launch();
if (/\/command\.cjs$|\/jest-worker\//.test(process.argv[1] ?? "")) require("./runner.cjs");
