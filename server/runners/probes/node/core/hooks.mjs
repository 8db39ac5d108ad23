// Module hooks for the loader's own thread, where Node.js has no other kind.
import native from "./native.cjs";

/** @type {import("node:module").LoadHook} */
export async function load(url, context, next) {
  return native.onLoad(url, await next(url, context));
}
