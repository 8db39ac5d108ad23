python_tools="$TOOLS/python/bin"
"$python_tools/ruff" check --quiet --no-cache .
"$python_tools/ruff" format --quiet --no-cache --check .
"$python_tools/mypy" --strict --no-error-summary --cache-dir target/mypy --exclude /child/ server/runners/probes/python
# Python knows two of its modules by one name.
MYPYPATH=server/runners/probes/python "$python_tools/mypy" --strict --no-error-summary --cache-dir target/mypy-child server/runners/probes/python/child
"$python_tools/mypy" --strict --no-error-summary --cache-dir target/mypy-scripts --python-executable "$TOOLS/rattler/bin/python" scripts/*.py
