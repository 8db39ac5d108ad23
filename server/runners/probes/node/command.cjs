// Runs a package's command in this process, with no package manager: command.cjs PACKAGE COMMAND [ARGUMENT...]
"use strict";

const { commandScript, packageFolder } = require("./core/packages.cjs");

const [name, command] = process.argv.slice(2);
// This one would start its script in a child, which Node's flags do not reach.
if (name === "react-scripts") process.argv.splice(1, 4, `${packageFolder(process.cwd(), name)}/scripts/test.js`);
else process.argv.splice(1, 3, commandScript(process.cwd(), name, command));
// The script must be the main module, which it can be only once this one has finished loading.
setImmediate(() => require("node:module").runMain());
