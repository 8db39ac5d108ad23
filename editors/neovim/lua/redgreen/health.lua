-- :checkhealth redgreen. It runs no test.

local M = {}

---@param program string
---@param root string
local function check_project(program, root)
  local ran = vim.system({ program, 'doctor', '--json', root }, { text = true }):wait(60000)
  local is_json, report = pcall(vim.json.decode, ran.stdout)
  if not is_json then
    return vim.health.error(('`redgreen doctor` failed in %s'):format(root), { ran.stderr })
  end
  local say = ran.code == 0 and vim.health.ok or vim.health.error
  say(('%s: %s'):format(root, report.reason))
  for _, runner in ipairs(report.runners) do
    vim.health.info(('%s, as `%s`'):format(runner.name, runner.command))
  end
  for _, warning in ipairs(report.warnings) do
    vim.health.warn(warning)
  end
end

function M.check()
  vim.health.start('redgreen')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('this Neovim is too old', { 'Install Neovim 0.11 or later.' })
  end
  local command = vim.lsp.config.redgreen.cmd
  local program = type(command) == 'table' and command[1] or 'redgreen'
  if vim.fn.executable(program) == 0 then
    return vim.health.error(('`%s` is not found'):format(program), {
      "Put it on your PATH, or call vim.lsp.config('redgreen', { cmd = { '/path/to/redgreen', 'lsp' } }).",
    })
  end
  local version = vim.system({ program, '--version' }, { text = true }):wait().stdout
  vim.health.ok(('%s, at %s'):format(vim.trim(version or ''), vim.fn.exepath(program)))
  local clients = vim.lsp.get_clients({ name = 'redgreen' })
  if #clients == 0 then
    vim.health.warn('the server is not running', { "Call vim.lsp.enable('redgreen') and open a file of a project." })
  end
  for _, client in ipairs(clients) do
    check_project(program, client.root_dir)
  end
end

return M
