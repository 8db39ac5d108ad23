# The plugin uses vim.lsp.config, which is newer than the Neovim of most distributions.
conda_install neovim 'nvim>=0.11'
conda_install stylua stylua
