-- :ReviewSquad
local actions = require('review-squad.actions')
local notify = require('review-squad.notify')
local words = require('review-squad.words')

local M = {}

--- The lines that the command was given, or the characters if they are the last visual selection.
---@return lsp.Range?
local function range_of(command)
  if command.range == 0 then
    return nil
  end
  local first, last = 0, #vim.fn.getline(command.line2)
  if vim.fn.visualmode() == 'v' and vim.fn.line("'<") == command.line1 and vim.fn.line("'>") == command.line2 then
    local region = vim.fn.getregionpos(vim.fn.getpos("'<"), vim.fn.getpos("'>"))
    first, last = math.max(region[1][1][3] - 1, 0), region[#region][2][3]
  end
  return {
    start = { line = command.line1 - 1, character = first },
    ['end'] = { line = command.line2 - 1, character = last },
  }
end

---@param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  local given = words.split(command.args)
  local name = table.remove(given, 1) or 'review'
  local action = actions[name]
  if not action then
    return notify.warn(('There is no action "%s". See :help :ReviewSquad.'):format(name))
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
    problem = action.run(rest, options, { range = range_of(command), given = { name, unpack(given) } })
  end
  if problem then
    notify.warn(('%s See :help :ReviewSquad-%s.'):format(problem, name))
  end
end

return M
