# Helix and VS Code, live tracking under every kind of runner and on a long suite, and more random sequences of edits.
cargo test --locked --test e2e -- lsp::full:: lsp::live::full:: lsp::idle::full:: --test-threads=1
REDGREEN_TEST_SEEDS=2..40 cargo test --locked --test e2e -- lsp::sequences::
