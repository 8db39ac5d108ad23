"$TOOLS/stylua/bin/stylua" --check --indent-type Spaces --indent-width 2 --quote-style AutoPreferSingle editors/neovim tests/e2e/lsp
