-- Installs the server from this plugin's own checkout. Only its dependencies come from a registry.
local notify = require('review-squad.notify')
local program = require('review-squad.program')

local M = {}

local PYTHONS = { 'python3', 'python', 'python3.14', 'python3.13', 'python3.12', 'python3.11', 'py' }
local NO_PYTHON = 'The server needs Python 3.11 or later. Install that or uv, then run :ReviewSquad install again.'

local running = false

--- Waits in the calling coroutine. Runs in our own folder: a project's files must not configure pip or uv.
---@return vim.SystemCompleted
local function system(command)
  local waiter = coroutine.running()
  local options = { cwd = vim.fs.dirname(program.environment()), text = true }
  local started, problem = pcall(vim.system, command, options, function(result)
    vim.schedule(function()
      coroutine.resume(waiter, result)
    end)
  end)
  return started and coroutine.yield() or { code = 1, stdout = '', stderr = problem }
end

local function find_python()
  for _, name in ipairs(PYTHONS) do
    for _, python in ipairs(program.installed(name)) do
      if system({ python, '-I', '-c', 'import sys; sys.exit(sys.version_info < (3, 11))' }).code == 0 then
        return python
      end
    end
  end
end

--- The install is editable, so that updating the plugin updates the server.
---@return string[][]?
local function steps()
  local environment, checkout = program.environment(), program.checkout()
  local uv = program.installed('uv')[1]
  if uv then
    return {
      { uv, 'venv', '--quiet', '--allow-existing', '--no-project', '--python', '>=3.11', environment },
      { uv, 'pip', 'install', '--quiet', '--compile-bytecode', '--python', environment, '--editable', checkout },
    }
  end
  local python = find_python()
  return python
    and {
      { python, '-I', '-m', 'venv', environment },
      { program.script(environment, 'python'), '-I', '-m', 'pip', 'install', '--quiet', '--editable', checkout },
    }
end

local function install()
  if not vim.uv.fs_stat(vim.fs.joinpath(program.checkout(), 'server', 'review_squad')) then
    error(
      'This plugin was copied out of its repository. Put clients/neovim of a whole checkout on the runtime path.',
      0
    )
  end
  vim.fn.mkdir(vim.fs.dirname(program.environment()), 'p')
  local commands = steps() or error(NO_PYTHON, 0)
  notify.info('Installing the server. This takes a minute or two.')
  require('review-squad.server').stop() -- Windows cannot replace a program that runs
  require('review-squad.status').off('installing', 'The server is being installed.')
  for _, command in ipairs(commands) do
    local result = system(command)
    if result.code ~= 0 or (result.signal or 0) ~= 0 then
      local output = vim.split(vim.trim(result.stdout .. result.stderr), '\n')
      local ending = table.concat(output, '\n', math.max(1, #output - 9))
      require('review-squad.status').off('install failed', ending)
      error(('The install failed. Correct this, then run :ReviewSquad install again.\n%s'):format(ending), 0)
    end
  end
  require('review-squad.request').restart()
  notify.info('Installed. :ReviewSquad setup chooses a model.')
end

function M.run()
  if running then
    return notify.info('The install is still running.')
  end
  running = true
  coroutine.wrap(function()
    local ok, problem = pcall(install)
    running = false
    if not ok then
      notify.warn(problem)
    end
  end)()
end

return M
