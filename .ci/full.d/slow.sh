# Tests that need no further tool, and only take too long for .ci/run.
e2e cli::full history::repairs::full lsp::edits::full proof::{budget,chance}::full repro::{node,python}::full
