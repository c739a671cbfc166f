-- Where the `review-squad` program is.
local M = {}

--- PATH may lack these when Neovim is started from the desktop.
M.USUAL_FOLDERS = { vim.fs.normalize('~/.local/bin'), '/opt/homebrew/bin', '/usr/local/bin' }

--- The checkout that this plugin is part of.
function M.checkout()
  local this_file = assert(vim.uv.fs_realpath(debug.getinfo(1, 'S').source:sub(2)))
  return vim.fs.normalize(vim.fs.dirname(this_file) .. '/../../../..', { expand_env = false })
end

--- Where :ReviewSquad install puts the server.
function M.environment()
  return vim.fs.joinpath(vim.fn.stdpath('data'), 'review-squad', 'venv')
end

---@param environment string
---@param name string
function M.script(environment, name)
  return vim.fs.joinpath(environment, vim.fn.has('win32') == 1 and 'Scripts' or 'bin', name)
end

--- Each program of this name, on PATH and in the usual folders. Never one in the working folder, which may be a
--- stranger's repository: a bare name would be looked for there on Windows, and with a relative entry in PATH.
---@param name string
---@return string[]
function M.installed(name)
  local found = {}
  local folders = vim.split(vim.env.PATH or '', vim.fn.has('win32') == 1 and ';' or ':')
  for _, folder in ipairs(vim.list_extend(folders, M.USUAL_FOLDERS)) do
    local path = vim.fn.isabsolutepath(folder) == 1 and vim.fn.exepath(vim.fs.joinpath(folder, name)) or ''
    if path ~= '' then
      table.insert(found, path)
    end
  end
  return found
end

---@return string[]? command without a subcommand
---@return string? problem
function M.find()
  local configured = vim.lsp.config['review-squad'].cmd
  if configured then
    local serve = type(configured) == 'table' and vim.fn.index(configured, 'serve') or -1
    if serve < 1 then
      return nil, "The `cmd` in vim.lsp.config('review-squad') must be a list like { 'review-squad', 'serve' }."
    elseif vim.fn.executable(configured[1]) == 0 then
      return nil, ("%s cannot be run. Correct the `cmd` in vim.lsp.config('review-squad')."):format(configured[1])
    end
    return vim.list_slice(configured, 1, serve)
  end
  local places = { M.script(M.environment(), 'review-squad') }
  vim.list_extend(places, M.installed('review-squad'))
  table.insert(places, M.script(vim.fs.joinpath(M.checkout(), '.venv'), 'review-squad'))
  for _, path in ipairs(places) do
    if vim.fn.executable(path) == 1 then
      return { vim.fn.exepath(path) }
    end
  end
  return nil, 'The review-squad program was not found. Run :ReviewSquad install.'
end

return M
