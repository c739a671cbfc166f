-- Runs the command line in a split, for what is interactive or has no place in the protocol.
local M = {}

---@param arguments string[]
function M.run(arguments)
  local command, problem = require('review-squad.program').find()
  if not command then
    return require('review-squad.notify').warn(problem)
  end
  local cwd = require('review-squad.request').folder()
  vim.cmd('botright new')
  vim.bo.bufhidden = 'wipe'
  local env = vim.lsp.config['review-squad'].cmd_env
  vim.fn.jobstart(vim.list_extend(command, arguments), { term = true, cwd = cwd, env = env })
  vim.cmd.startinsert()
end

return M
