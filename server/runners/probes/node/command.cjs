// Runs a package's command in this process, with no package manager: command.cjs PACKAGE COMMAND [ARGUMENT...]
"use strict";

const { commandScript, runAsMain } = require("./core/packages.cjs");

const [name, command, ...args] = process.argv.slice(2);
runAsMain(commandScript(process.cwd(), name, command), args);
