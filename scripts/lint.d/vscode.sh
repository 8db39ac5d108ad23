PATH="$TOOLS/node26/bin:$PATH"
"$TOOLS/js-lint/node_modules/.bin/eslint" --max-warnings 0 tests/e2e/lsp
"$TOOLS/js-lint/node_modules/.bin/prettier" --log-level warn --print-width 120 --check editors/vscode/src tests/e2e/lsp/*.mjs
cd editors/vscode
node_modules/.bin/eslint --max-warnings 0 src
node_modules/.bin/tsc
