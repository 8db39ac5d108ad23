// Lets a worker ask what the project's loaders make of a file: the answer is a module that exports the code as text.
//
// These hooks serve in the main thread and in the loader's, where `next` gives a promise.
"use strict";

const SCHEME = "redgreen-source:";

/** @type {(value: any, use: (value: any) => object) => any} */
const then = (value, use) => (value instanceof Promise ? value.then(use) : use(value));

/** @type {(specifier: string, context: object, next: Function) => any} */
function resolve(specifier, context, next) {
  if (!specifier.startsWith(SCHEME)) return next(specifier, context);
  return then(next(specifier.slice(SCHEME.length).split("#")[0], context), ({ url, format }) => {
    // Each question needs an address of its own, or it gets an earlier answer.
    return { url: SCHEME + encodeURIComponent(JSON.stringify([url, format, specifier])), shortCircuit: true };
  });
}

/** @param {{format: string, source?: any}} loaded */
function asText({ format, source }) {
  const text = typeof source === "string" ? source : new TextDecoder().decode(source ?? new Uint8Array());
  return { format: "module", source: `export default ${JSON.stringify({ format, source: text })}`, shortCircuit: true };
}

/** @type {(url: string, context: object, next: Function) => any} */
function load(url, context, next) {
  if (!url.startsWith(SCHEME)) return next(url, context);
  const [file, format] = JSON.parse(decodeURIComponent(url.slice(SCHEME.length)));
  if (format?.startsWith("commonjs")) return asText({ format });
  return then(next(file, { ...context, format: format ?? undefined }), asText);
}

module.exports = { SCHEME, load, resolve };
