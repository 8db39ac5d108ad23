// The linters live in .tools, as the repository has no node_modules of its own.
import { createRequire } from "node:module";

const require = createRequire(new URL(".tools/js-lint/", import.meta.url));

export default [
  { ignores: ["fixtures/", "target/", ".tools/", "**/vendor/"] },
  require("@eslint/js").configs.recommended,
  {
    languageOptions: { globals: require("globals").node },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  {
    files: ["server/report/page/*.js", "tests/e2e/sharing/browser.mjs"],
    languageOptions: { globals: require("globals").browser },
  },
];
