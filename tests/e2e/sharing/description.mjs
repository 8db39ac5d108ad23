// GitHub's published description of its API: which requests it allows, and what its replies look like.
import { from } from "./tools.mjs";

const require = from("github");
const api = require("@octokit/openapi/generated/api.github.com.json");
const ajv = require("ajv-formats")(new (require("ajv"))({ strict: false, logger: false }));
const FORMATS = { uri: "https://example.invalid/", "date-time": "2020-01-01T00:00:00Z", email: "a@example.invalid" };

const resolved = (node) => (node?.$ref ? node.$ref.split("/").reduce((at, key) => at?.[key] ?? api, null) : node);

/** A schema with its references written out, and OpenAPI's `nullable` as JSON Schema has it. */
function expanded(node) {
  if (Array.isArray(node)) return node.map(expanded);
  if (typeof node !== "object" || node === null) return node;
  const { nullable, ...rest } = resolved(node);
  const entries = Object.entries(rest).filter(([key]) => key !== "example");
  const schema = Object.fromEntries(entries.map(([key, value]) => [key, expanded(value)]));
  return nullable === true ? { anyOf: [{ type: "null" }, schema] } : schema;
}

function check(schema, value, what) {
  if (!ajv.validate(schema, value)) throw new Error(`${what}: ${ajv.errorsText()}`);
}

/** `given`, with the plainest value for whatever else the schema requires. */
function completed(schema, given) {
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices && given !== null) return completed(given === undefined ? choices[0] : choices.at(-1), given);
  if (schema.type === "array") return (given ?? []).map((item) => completed(schema.items, item));
  if (schema.properties) {
    const names = new Set([...(schema.required ?? []), ...Object.keys(given ?? {})]);
    const unknown = [...names].find((name) => !schema.properties[name]);
    if (unknown) throw new Error(`GitHub describes no field ${unknown}`);
    return Object.fromEntries([...names].map((name) => [name, completed(schema.properties[name], given?.[name])]));
  }
  const plain = { string: FORMATS[schema.format] ?? "text", integer: 1, number: 1, boolean: false, object: {} };
  return given !== undefined ? given : (schema.enum?.[0] ?? plain[schema.type] ?? null);
}

/** Throws unless GitHub describes the request. Returns the operation's name, and a maker of its replies. */
export function operationOf(method, path, query, body) {
  const fits = (template) => new RegExp(`^${template.replace(/\{[^}]+\}/g, "[^/]+")}$`).test(path);
  const operation = api.paths[Object.keys(api.paths).find(fits)]?.[method.toLowerCase()];
  if (!operation) throw new Error(`GitHub describes no ${method} ${path}`);
  for (const [name, value] of query) {
    const parameter = operation.parameters.map(resolved).find((it) => it.in === "query" && it.name === name);
    if (!parameter) throw new Error(`GitHub describes no parameter ${name} of ${path}`);
    check(expanded(parameter.schema), parameter.schema.type === "integer" ? Number(value) : value, name);
  }
  const schemaOf = (part) => expanded(resolved(part)?.content?.["application/json"].schema);
  if (operation.requestBody)
    check({ ...schemaOf(operation.requestBody), additionalProperties: false }, body, "request");
  // Any operation can meet a bad token or a rate limit, though few of them list it.
  const error = expanded(api.components.schemas["basic-error"]);
  const reply = (status, given) => {
    const schema = schemaOf(operation.responses[status]) ?? (status >= 300 ? error : false);
    const value = completed(schema, given);
    check(schema, value, `reply ${status}`);
    return value;
  };
  return { name: operation.operationId, reply };
}
