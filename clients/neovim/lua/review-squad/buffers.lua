-- Which buffers the server sees, and which folder each belongs to.
local server = require('review-squad.server')

local M = {}

local MAX_BYTES = 10 * 1024 * 1024 -- far above what is reviewed: this only keeps logs and dumps off the wire

--- The buffer's path, if it holds an ordinary file.
---@param buffer integer
---@return string?
function M.file(buffer)
  if not vim.api.nvim_buf_is_loaded(buffer) or vim.bo[buffer].buftype ~= '' or vim.bo[buffer].binary then
    return nil
  end
  local name = vim.api.nvim_buf_get_name(buffer)
  local special = name == '' or name:find('^%a[%w+.-]+://') or name:find('[/\\]%.git[/\\]')
  return not special and vim.fn.isdirectory(name) == 0 and name or nil
end

--- The checkout that holds `path`, or else the working folder if that holds it and is not all of the user's files.
---@param path string
---@return string?
function M.folder(path)
  local cwd = vim.fn.getcwd()
  local is_project = not vim.fs.relpath(cwd, vim.uv.os_homedir() or cwd)
  return vim.fs.root(path, '.git') or (is_project and vim.fs.relpath(cwd, path) and cwd) or nil
end

---@param buffer integer
local function is_wanted(buffer)
  if not M.file(buffer) then
    return false
  end
  local bytes = vim.api.nvim_buf_get_offset(buffer, vim.api.nvim_buf_line_count(buffer))
  local switch = vim.F.if_nil(vim.b[buffer].review_squad_attach, vim.g.review_squad_attach, true)
  return bytes <= MAX_BYTES and switch ~= false and switch ~= 0
end

---@param buffer integer
---@param saved? boolean just now, which a server that is not attached yet has missed
function M.attach(buffer, saved)
  if server.is_held() or not is_wanted(buffer) then
    return
  end
  local missed_save = saved and #vim.lsp.get_clients({ name = 'review-squad', bufnr = buffer }) == 0
  server.when_ready(M.folder(M.file(buffer)), function(client)
    if is_wanted(buffer) and vim.lsp.buf_attach_client(buffer, client.id) and missed_save then
      -- Later, as Neovim may not have sent didOpen yet.
      local params = { textDocument = { uri = vim.uri_from_bufnr(buffer) } }
      vim.schedule(function()
        client:notify('textDocument/didSave', params)
      end)
    end
  end)
end

function M.attach_all()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    M.attach(buffer)
  end
end

return M
