-- Keeps the server's view of the buffers and Neovim's own the same.
--
-- Invariant: an edit is made whole or not at all, and only on the texts that the server has seen.

local M = {}

---@param client vim.lsp.Client
---@param buffer integer
local function attach(client, buffer)
  if client:is_stopped() or not vim.api.nvim_buf_is_loaded(buffer) or vim.bo[buffer].buftype ~= '' then
    return
  end
  local name = vim.api.nvim_buf_get_name(buffer)
  if
    name ~= ''
    and vim.fs.relpath(client.root_dir, name)
    and #vim.lsp.get_clients({ name = client.name, bufnr = buffer }) == 0
  then
    vim.lsp.buf_attach_client(buffer, client.id)
  end
end

--- A test may read any file of the project, and a fix may edit any. Only source files start the server.
---@param client vim.lsp.Client
function M.follow_all(client)
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    attach(client, buffer)
  end
  vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufFilePost', 'FileType' }, {
    group = vim.api.nvim_create_augroup('redgreen.buffers', { clear = false }),
    callback = function(event)
      -- Neovim's own handler of FileType detaches a buffer whose type does not start the server, so this comes after it.
      vim.schedule(function()
        attach(client, event.buf)
      end)
      return client:is_stopped()
    end,
  })
end

---@param document lsp.OptionalVersionedTextDocumentIdentifier
---@return boolean
local function has_changed(document)
  local buffer = vim.uri_to_bufnr(document.uri)
  if not vim.api.nvim_buf_is_loaded(buffer) then
    return type(document.version) == 'number'
  end
  -- An edit without a version is for the file on disk, which a loaded buffer need not show.
  return vim.lsp.util.buf_versions[buffer] ~= document.version
end

--- Neovim checks the version only of an edit's first file, and not at all for a buffer that the server has not seen edited.
---@type lsp.Handler
function M.apply_edit(error, params, context)
  for _, change in ipairs(params.edit.documentChanges or {}) do
    if change.textDocument and has_changed(change.textDocument) then
      local name = vim.fs.basename(vim.uri_to_fname(change.textDocument.uri))
      return { applied = false, failureReason = name .. ' has changed meanwhile' }
    end
  end
  return vim.lsp.handlers['workspace/applyEdit'](error, params, context)
end

return M
