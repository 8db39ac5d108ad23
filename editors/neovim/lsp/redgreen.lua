-- What vim.lsp.enable('redgreen') starts. It runs beside a language's usual server.

---@type vim.lsp.Config
return {
  cmd = { 'redgreen', 'lsp' },
  -- These start it, Markdown for its bug reports. It then gets every buffer of the project.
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
  capabilities = {
    -- Neovim does not say so itself, and only such edits carry the versions that are checked below.
    workspace = { workspaceEdit = { documentChanges = true } },
    experimental = { redgreenStatus = true, redgreenInput = true },
  },
  commands = {
    ['redgreen.answer'] = function(command, context)
      require('redgreen').answer(context.client_id, command.arguments[1] or {})
    end,
  },
  on_init = function(client)
    vim.schedule(function()
      require('redgreen.buffers').follow_all(client)
    end)
  end,
  handlers = {
    ['workspace/applyEdit'] = function(...)
      return require('redgreen.buffers').apply_edit(...)
    end,
    ['redgreen/status'] = function(_, status, context)
      require('redgreen').take_status(context.client_id, status)
    end,
    ['window/showMessage'] = function(_, params)
      require('redgreen').show_message(params)
    end,
  },
}
