-- What vim.lsp.enable('redgreen') starts. It runs beside a language's usual server.

---@type vim.lsp.Config
return {
  cmd = { 'redgreen', 'lsp' },
  -- Markdown is there for bug reports.
  filetypes = { 'python', 'javascript', 'javascriptreact', 'typescript', 'typescriptreact', 'java', 'markdown' },
  -- The repository comes before a package's own manifest, since one package's tests often run another's code.
  root_markers = {
    'redgreen.toml',
    '.git',
    'pyproject.toml',
    'setup.py',
    'pytest.ini',
    'package.json',
    'pom.xml',
    'build.gradle',
    'build.gradle.kts',
  },
  workspace_required = true,
  capabilities = { experimental = { redgreenStatus = true } },
  handlers = {
    ['redgreen/status'] = function(_, status, context)
      require('redgreen').take_status(context.client_id, status)
    end,
    ['window/showMessage'] = function(_, params)
      require('redgreen').show_message(params)
    end,
  },
}
