// The official client goes from a red test to a proven patch. Arguments: its package's folder, the server, and the edit.

import assert from "node:assert/strict";
import { createRequire } from "node:module";

const [packages, command, edit] = process.argv.slice(2);
const require = createRequire(`${packages}/`);
const { Client } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

// The first opens with `initialize`, and the second takes the newest revision, which has none.
for (const options of [{}, { versionNegotiation: { mode: { pin: "2026-07-28" } } }]) {
  const client = new Client({ name: "test", version: "1" }, options);
  await client.connect(new StdioClientTransport({ command, args: ["mcp"], env: process.env }));
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;

  const { tools } = await client.listTools();
  for (const name of ["run_tests", "explain", "evaluate", "trace", "try_edits", "verify", "fix", "reproduce"]) {
    assert.ok(tools.find((tool) => tool.name === name)?.inputSchema.properties.folder, name);
  }
  assert.match(await call("run_tests", {}), /^failing: 1 failed/);
  assert.match(await call("try_edits", { edits: [JSON.parse(edit)] }), /Now passing: `test_marks`/);
  assert.match(await call("verify", { edits: [JSON.parse(edit)] }), /^verified/);
  await client.close();
}
