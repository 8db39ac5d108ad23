# Helix and VS Code, and live tracking under every kind of runner and on a long suite.
cargo test --locked --test e2e -- lsp::full:: lsp::live::full:: --test-threads=1
