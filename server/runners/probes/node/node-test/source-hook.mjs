// Lets a worker ask what the project's loaders make of a file: the answer is a module that exports the code as text.

/** @type {import("node:module").LoadHook} */
export async function load(url, context, next) {
  const [file, asked] = url.split(/[?&]redgreen-source=/);
  if (!asked) return next(url, context);
  const { format, source } = await next(file, context);
  const text = typeof source === "string" ? source : new TextDecoder().decode(source ?? new Uint8Array());
  return { format: "module", source: `export default ${JSON.stringify({ format, source: text })}`, shortCircuit: true };
}
