// Only an ES module can ask Node.js how an import resolves.

/** @type {(specifier: string, parent: string) => string} */
export const resolveFrom = (specifier, parent) => import.meta.resolve(specifier, parent);
