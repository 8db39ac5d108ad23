# `cargo install` of the last commit from a git URL, and the archive made of that build. Each fixes the example elsewhere.
away=$(mktemp -d)
trap 'rm -rf "$away"' EXIT
cargo install --quiet --locked --git "file://$PWD" --root "$away/cargo" --target-dir "${CARGO_TARGET_DIR:-target}" redgreen
tar -xzf "$(scripts/package "$away" "$away/cargo/bin/redgreen")" -C "$away"
cp -R fixtures/pytest/one_slip "$away/project"
for binary in "$away"/cargo/bin/redgreen "$away"/redgreen-*/bin/redgreen; do
  own=$(mktemp -d -p "$away")
  (cd "$away/project" && XDG_CACHE_HOME=$own XDG_STATE_HOME=$own VIRTUAL_ENV="$TOOLS/python" "$binary" fix) | grep 'price + tax'
done
"$TOOLS/actionlint/bin/actionlint" -shellcheck "$TOOLS/actionlint/bin/shellcheck" .github/workflows/*.yml
