// `schema.mjs [--closed] FILE...` holds results to the published schema. With --closed, it must name every field too.
import fs from "node:fs";
import { from } from "./tools.mjs";

const [isClosed, files] = [process.argv[2] === "--closed", process.argv.slice(2).filter((it) => it !== "--closed")];
const close = (_, node) => {
  if (isClosed && node?.type && node.properties) node.additionalProperties = false;
  if (isClosed && node?.examples) node.enum = node.examples;
  return node;
};
const schema = JSON.parse(fs.readFileSync(new URL("../../../docs/report.schema.json", import.meta.url)), close);
const ajv = new (from("github")("ajv/dist/2020"))({ allErrors: true, allowUnionTypes: true });
const validate = ajv.compile(schema);
for (const file of files.filter((file) => !validate(JSON.parse(fs.readFileSync(file))))) {
  console.error(`${file} departs from docs/report.schema.json:`, validate.errors);
  process.exitCode = 1;
}
