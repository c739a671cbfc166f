-- :ReviewSquad
local actions = require('review-squad.actions')
local notify = require('review-squad.notify')
local words = require('review-squad.words')

local M = {}

---@param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  local given = words.split(command.args)
  local name = table.remove(given, 1) or 'review'
  local action = actions[name]
  if not action then
    return notify.warn(('There is no action "%s". See :help :ReviewSquad.'):format(name))
  end
  if action.prose and #given > 1 then
    given = vim.list_slice(words.split(command.args, true), 2)
  end
  local rest, options = given, {}
  if not action.raw then
    rest, options = words.options(given, action.options or {}, action.prose)
  end
  local problem
  if not rest then
    problem = options
  elseif #rest > (action.words or 0) then
    problem = ('Unexpected word "%s". Put text with spaces in quotes.'):format(rest[(action.words or 0) + 1])
  else
    local lines = command.range > 0 and { command.line1, command.line2 } or nil
    problem = action.run(rest, options, { lines = lines, given = { name, unpack(given) } })
  end
  if problem then
    notify.warn(('%s See :help :ReviewSquad-%s.'):format(problem, name))
  end
end

return M
