// Loads the packages that scripts/setup has installed, as the repository has no node_modules of its own.
import { createRequire } from "node:module";

export const from = (kit) => createRequire(new URL(`../../../.tools/js-${kit}/`, import.meta.url));
