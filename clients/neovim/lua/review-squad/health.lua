-- :checkhealth review-squad
local M = {}

local PATIENCE_MILLISECONDS = 60000
local REPORTERS = { ok = 'ok', warning = 'warn', failed = 'error' }

local function check_server()
  local status = require('review-squad.status')
  local state = vim.tbl_get(status.get() or {}, 'state')
  local troubled = state == 'off' or state == 'paused' or state == 'incomplete'
  vim.health[troubled and 'warn' or 'info']('status: ' .. status.describe())
  vim.health.info('log: ' .. vim.lsp.log.get_filename())
end

local function check_doctor(command)
  vim.health.start('review-squad doctor --offline')
  local options = { text = true, env = vim.lsp.config['review-squad'].cmd_env }
  local ran, result = pcall(function()
    local arguments = { 'doctor', '--offline', '--format', 'json' }
    return vim.system(vim.list_extend(command, arguments), options):wait(PATIENCE_MILLISECONDS)
  end)
  local read, report = pcall(vim.json.decode, ran and result.stdout or '', { luanil = { object = true } })
  if not read then
    local output = vim.trim(ran and result.stderr or result)
    return vim.health.error('The program does not run.\n' .. output, 'Run :ReviewSquad install.')
  end
  for _, check in ipairs(report.checks) do
    local text = check.name .. ': ' .. check.detail
    if check.state == 'ok' and check.advice then
      text = text .. '\n' .. check.advice
    end
    vim.health[REPORTERS[check.state]](text, check.advice)
  end
  vim.health.info('No request was sent. :ReviewSquad doctor also tries each model.')
end

function M.check()
  vim.health.start('review-squad')
  local command, problem = require('review-squad.program').find()
  if not command then
    return vim.health.error(problem)
  end
  vim.health.ok('program: ' .. table.concat(command, ' '))
  check_server()
  check_doctor(command)
end

return M
