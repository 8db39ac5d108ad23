# The code that scratch tests embed in order to observe a bug report's snippet.
observers=server/repro/observers
PATH="$TOOLS/python/bin:$TOOLS/js-lint/node_modules/.bin:$TOOLS/node26/bin:$PATH"
classes=$(mktemp -d)
trap 'rm -rf "$classes"' EXIT
mypy --strict --no-error-summary --cache-dir target/mypy "$observers/observe.py"
eslint --max-warnings 0 "$observers"
prettier --log-level warn --print-width 120 --check "$observers/observe.cjs"
tsc --project server/repro
javac --release 8 -Xlint:all,-options -Werror -d "$classes" "$observers"/*.java
