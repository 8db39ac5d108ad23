#!/usr/bin/env bash
# Builds redgreen from the Action's own source. With `key`, only names that build for the cache.
set -euo pipefail
# Here the project's own toolchain file and Cargo settings do not apply.
cd "$GITHUB_ACTION_PATH"

if [ "${1:-}" = key ]; then
  sources=$(find Cargo.toml Cargo.lock server -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum)
  echo "key=redgreen-${ImageOS:-linux}-$(uname -m)-${sources:0:32}" >>"$GITHUB_OUTPUT"
  exit
fi

if ! command -v cargo >/dev/null; then
  echo "::error title=redgreen::cargo is missing. Install Rust in an earlier step, or set the input 'binary'."
  exit 1
fi
cargo build --release --locked --bin redgreen --target-dir "$RUNNER_TEMP/redgreen-target"
install -D "$RUNNER_TEMP/redgreen-target/release/redgreen" "$RUNNER_TEMP/redgreen-bin/redgreen"
