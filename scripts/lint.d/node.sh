PATH="$TOOLS/js-lint/node_modules/.bin:$TOOLS/node26/bin:$PATH"
eslint --max-warnings 0 server/runners/probes/node
prettier --log-level warn --print-width 120 --check server/runners/probes/node '!**/vendor/**'
tsc --project server/runners
