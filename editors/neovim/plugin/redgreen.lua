-- Defines :Redgreen. The rest of the plugin is loaded when it is first used.

vim.api.nvim_create_user_command('Redgreen', function(call)
  -- An answer is source text, so its blanks and backslashes count.
  local value = call.args:match('^answer%s+(%S.*)$')
  local words = value and { 'answer', value } or call.fargs
  require('redgreen').run(words, call.range > 0 and vim.fn.getline(call.line1, call.line2) or nil)
end, {
  nargs = '+',
  range = true,
  desc = 'Run a command of the redgreen language server',
  complete = function(lead, line, column)
    return require('redgreen').complete(lead, line:sub(1, column))
  end,
})
