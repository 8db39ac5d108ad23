-- Sends :Redgreen to the language server, and shows the server's messages and status.
--
-- Invariant: the list of commands is the server's own, so a new one needs no change here.

local M = {}

local PREFIX = 'redgreen.'
local TAKES_PATHS = { 'runTests', 'fix', 'askModel', 'showPrompt', 'mute', 'unmute', 'showEvidence', 'reproduce' }

---@class redgreen.Status
---@field state 'errored'|'failing'|'muted'|'stale'|'partial'|'passing'|'unknown'
---@field reason string|vim.NIL|nil
---@field passed integer
---@field failed integer
---@field muted integer
---@field paused boolean
---@field activity string|vim.NIL|nil
---@field fix { revert: boolean }|vim.NIL|nil
---@field update string|vim.NIL|nil
---@field question { call: string, text: string }|vim.NIL|nil

---@type table<integer, redgreen.Status> by the client's id
local statuses = {}

--- The server of the current buffer, else any: a report's buffer has none of its own.
---@return vim.lsp.Client?
local function find_client()
  return vim.lsp.get_clients({ name = 'redgreen', bufnr = 0 })[1] or vim.lsp.get_clients({ name = 'redgreen' })[1]
end

---@param client vim.lsp.Client?
---@return string[]
local function command_names(client)
  local provider = client and client.server_capabilities.executeCommandProvider
  local names = vim.tbl_map(function(command)
    return command:sub(#PREFIX + 1)
  end, provider and provider.commands or {})
  table.sort(names)
  return names
end

---@param message string
local function complain(message)
  vim.notify('redgreen: ' .. message, vim.log.levels.ERROR)
end

--- The server reads a path from the project's root, and the user types it from Neovim's folder.
---@param word string
---@return string
local function with_whole_path(word)
  local path, test = word:match('^(.-)(::.*)$')
  path = path or word
  path = path == '%' and vim.api.nvim_buf_get_name(0) or path
  return vim.uv.fs_stat(path) and vim.fs.abspath(path) .. (test or '') or word
end

---@param words string[] the command's name, then its arguments
---@param lines string[]? those of the command's range
function M.run(words, lines)
  local client = find_client()
  if not client then
    return complain("the server is not running; call vim.lsp.enable('redgreen') and open a file of a project")
  end
  local name, names = words[1], command_names(client)
  if not vim.list_contains(names, name) then
    return complain(('%s is no command; use one of %s'):format(name, table.concat(names, ', ')))
  end
  ---@type (string|table)[]
  local arguments = vim.list_slice(words, 2)
  if name == 'reproduce' and lines then
    arguments = { { text = table.concat(lines, '\n') } }
  elseif name == 'answer' then
    arguments = { { value = words[2] } }
  elseif #arguments > 0 then
    arguments = vim.list_contains(TAKES_PATHS, name) and vim.tbl_map(with_whole_path, arguments) or arguments
  elseif client.attached_buffers[vim.api.nvim_get_current_buf()] then
    if name == 'mute' or name == 'showEvidence' then
      arguments = { { uri = vim.uri_from_bufnr(0), line = vim.fn.line('.') } }
    elseif name == 'reproduce' and vim.bo.filetype == 'markdown' then
      arguments = { { uri = vim.uri_from_bufnr(0) } }
    end
  end
  client:exec_cmd({ title = name, command = PREFIX .. name, arguments = arguments })
end

--- Sends an answer to the open question, and first asks for its value if it has none.
---@param client_id integer
---@param answer { call: string?, value: string? }
function M.answer(client_id, answer)
  local function send()
    local client = vim.lsp.get_client_by_id(client_id)
    if client then
      client:request('workspace/executeCommand', { command = PREFIX .. 'answer', arguments = { answer } })
    end
  end
  local question = statuses[client_id] and statuses[client_id].question
  if answer.value or type(question) ~= 'table' or (answer.call and answer.call ~= question.call) then
    return send()
  end
  vim.ui.input({ prompt = question.text .. ' ' }, function(value)
    if value and value:match('%S') then
      answer = vim.tbl_extend('force', answer, { call = question.call, value = value })
      send()
    end
  end)
end

---@param lead string the word being typed
---@param line string the command line up to the cursor
---@return string[]
function M.complete(lead, line)
  if line:match('R%a*%s+%S+%s') then
    return vim.fn.getcompletion(lead, 'file')
  end
  return vim.tbl_filter(function(name)
    return vim.startswith(name, lead)
  end, command_names(find_client()))
end

--- News comes while the user types, and a line wider than the screen would stop them with "Press ENTER".
--- A warning names a remedy, so it stays whole.
---@param params lsp.ShowMessageParams
function M.show_message(params)
  local message = 'redgreen: ' .. params.message
  if params.type <= vim.lsp.protocol.MessageType.Warning then
    return vim.notify(message, vim.log.levels.WARN)
  end
  local length = math.min(vim.fn.strchars(message), vim.v.echospace)
  while vim.fn.strdisplaywidth(message) > vim.v.echospace and length > 0 do
    length = length - 1
    message = vim.fn.strcharpart(message, 0, length) .. '…'
  end
  vim.notify(message, vim.log.levels.INFO)
end

---@param client_id integer
---@param status redgreen.Status
function M.take_status(client_id, status)
  statuses[client_id] = status
  vim.api.nvim_exec_autocmds('User', { pattern = 'RedgreenStatus', modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

---@return redgreen.Status?
local function current_status()
  local client = vim.lsp.get_clients({ name = 'redgreen', bufnr = 0 })[1]
  return client and statuses[client.id]
end

--- Why the tests cannot run, or why their verdicts may be out of date.
---@return string
function M.reason()
  local status = current_status()
  return status and type(status.reason) == 'string' and status.reason or ''
end

--- A few words for a status line.
---@return string
function M.status()
  local status = current_status()
  if not status then
    return ''
  end
  local verdicts = {
    errored = 'tests cannot run',
    failing = status.failed .. ' failing',
    muted = status.muted .. ' failing, muted',
    stale = status.passed .. ' passed, stale',
    partial = status.passed .. ' passed, others cannot run',
    passing = status.passed .. ' passing',
  }
  local words = { verdicts[status.state] }
  local ready = { type(status.update) == 'string' and 'update' or nil }
  if type(status.fix) == 'table' then
    table.insert(ready, status.fix.revert and 'revert' or 'fix')
  end
  if #ready > 0 then
    table.insert(words, table.concat(ready, ' or ') .. ' ready')
  end
  if type(status.question) == 'table' then
    table.insert(words, 'one question')
  end
  if type(status.activity) == 'string' then
    table.insert(words, status.activity:lower() .. '…')
  end
  if status.paused then
    table.insert(words, 'paused')
  end
  return table.concat(words, ', ')
end

return M
