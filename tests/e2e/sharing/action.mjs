// `action.mjs INPUTS` runs the scripts of action.yml as a runner would, for inputs that include `binary`.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { from } from "./tools.mjs";

const home = fileURLToPath(new URL("../../..", import.meta.url));
const action = from("github")("yaml").parse(fs.readFileSync(`${home}/action.yml`, "utf8"));
const { strategy = { "job-index": 0, "job-total": 1 }, ...given } = JSON.parse(process.argv[2]);
for (const name of Object.keys(given)) assert.ok(action.inputs[name], `there is no input ${name}`);

const input = (expression) => {
  const [, context, name] = /^\$\{\{ (inputs|strategy)\.([\w-]+) \}\}$/.exec(expression);
  if (context === "strategy") return String(strategy[name]);
  return given[name] ?? action.inputs[name].default;
};
const upload = action.runs.steps.find((step) => step.uses?.startsWith("actions/upload-artifact"));
assert.equal(upload.with.name, action.outputs.artifact.value);
for (const step of action.runs.steps.filter((step) => step.run)) {
  assert.ok(!step.run.includes("${{"), "an expression in a script would be read by the shell");
  if (step.if?.startsWith("inputs.binary == ''")) continue;
  if (step.if === "inputs.command != 'build'" && given.command === "build") continue;
  const own = Object.entries(step.env ?? {}).map(([name, value]) => [name, input(value)]);
  const env = { ...process.env, GITHUB_ACTION_PATH: home, ...Object.fromEntries(own) };
  const args = ["--noprofile", "--norc", "-eo", "pipefail", "-c", step.run];
  const { status } = spawnSync("bash", args, { env, stdio: "inherit" });
  if (status !== 0) process.exit(status);
}
