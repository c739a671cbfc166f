-- The one server process: starting it, and sending it commands.
local notify = require('review-squad.notify')
local program = require('review-squad.program')
local status = require('review-squad.status')

local M = {}

M.START_SECONDS = 60
local CHECK = 'Run :checkhealth review-squad.'

---@type fun(client: vim.lsp.Client)[]
local waiting = {}
--- After a failure or a stop, only a command starts the server, so the user is told once and not at each file.
local held = false

---@return vim.lsp.Client?
function M.client()
  return vim.iter(vim.lsp.get_clients({ name = 'review-squad', _uninitialized = true })):find(function(client)
    return not client:is_stopped()
  end)
end

local function fail(text, detail)
  held, waiting = true, {}
  status.off(text, detail)
  notify.warn(detail)
end

local function exited(code, signal, asked_to)
  require('review-squad.questions').forget()
  if not asked_to then
    local cause = signal ~= 0 and 'signal ' .. signal or 'exit code ' .. code
    fail('stopped', ('The server stopped (%s). Run :ReviewSquad restart; :ReviewSquad log says why.'):format(cause))
  elseif M.client() or held then
    return
  elseif #waiting > 0 then
    fail('stopped', 'The server ended without answering. ' .. CHECK)
  else
    held = true
    status.off('stopped', 'The server was stopped. Run :ReviewSquad restart.')
  end
end

--- Reports a crash in place of Neovim, whose message names no next step.
local function launcher(command, config)
  return function(dispatchers)
    local asked_to = false
    local function on_exit(code, signal)
      dispatchers.on_exit(0, 0)
      vim.schedule(function()
        exited(code, signal, asked_to or (code == 0 and signal == 0))
      end)
    end
    local options = { cwd = config.cmd_cwd, env = config.cmd_env, detached = config.detached }
    local rpc = vim.lsp.rpc.start(command, vim.tbl_extend('force', dispatchers, { on_exit = on_exit }), options)
    local terminate = rpc.terminate
    rpc.terminate = function()
      asked_to = true
      terminate()
    end
    return rpc
  end
end

local function flush(client)
  local callbacks = waiting
  waiting = {}
  for _, callback in ipairs(callbacks) do
    callback(client)
  end
end

-- For a server that the user started, with vim.lsp.enable().
vim.api.nvim_create_autocmd('LspAttach', {
  group = vim.api.nvim_create_augroup('review-squad.server', {}),
  callback = function(event)
    local client = M.client()
    if client and client.id == event.data.client_id then
      flush(client)
    end
  end,
})

--- Neovim 0.12 clears only those of attached buffers, and the next server would double the rest.
local function clear_diagnostics(_, _, client_id)
  for namespace, about in pairs(vim.diagnostic.get_namespaces()) do
    if vim.endswith(about.name, 'review-squad.' .. client_id) then
      vim.diagnostic.reset(namespace)
    end
  end
end

local function start(folder)
  local command, problem = program.find()
  if not command then
    return fail('not installed', problem)
  end
  local config = vim.deepcopy(vim.lsp.config['review-squad'])
  config.cmd = launcher(config.cmd or vim.list_extend(command, { 'serve' }), config)
  config.root_dir = folder
  config.on_init = vim.iter({ config.on_init or {}, flush }):flatten():totable()
  config.on_exit = vim.iter({ config.on_exit or {}, vim.schedule_wrap(clear_diagnostics) }):flatten():totable()
  held = false
  status.off('starting', 'The server is starting.')
  local id = vim.lsp.start(config, { attach = false, silent = true })
  if not id then
    return fail('stopped', ('%s could not be started. Run :ReviewSquad install.'):format(command[1]))
  end
  -- A program that is not our server may never answer, and every command would wait for it in silence.
  vim.defer_fn(function()
    local client = M.client()
    if client and client.id == id and not client.initialized then
      M.stop()
      fail('stopped', ('%s did not answer in %d seconds. %s'):format(command[1], M.START_SECONDS, CHECK))
    end
  end, M.START_SECONDS * 1000)
end

local function add_folder(client, folder)
  local added = { uri = vim.uri_from_fname(folder), name = folder }
  client.workspace_folders = client.workspace_folders or {}
  for _, known in ipairs(client.workspace_folders) do
    if known.uri == added.uri then
      return
    end
  end
  table.insert(client.workspace_folders, added)
  client:notify('workspace/didChangeWorkspaceFolders', { event = { added = { added }, removed = {} } })
end

function M.is_held()
  return held
end

--- Calls back once the server runs and knows `folder`.
---@param folder string?
---@param callback fun(client: vim.lsp.Client)
function M.when_ready(folder, callback)
  local function ready(client)
    if folder then
      add_folder(client, folder)
    end
    callback(client)
  end
  local client = M.client()
  if client and client.initialized then
    return ready(client)
  end
  table.insert(waiting, ready)
  if not client then
    start(folder)
  end
end

function M.stop()
  held = true
  local client = M.client()
  if client then
    client:stop(true)
  end
end

return M
