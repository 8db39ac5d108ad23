# The page, the scripts that its tests and GitHub's run, the lab's script, and the Action.
PATH="$TOOLS/js-lint/node_modules/.bin:$TOOLS/node26/bin:$PATH"
eslint --max-warnings 0 server/lab/oracle server/report/page tests/e2e/sharing
prettier --log-level warn --print-width 120 --check server/lab/oracle/answer.js server/report/page tests/e2e/sharing action action.yml
tsc --project server/report
