-- Completion for :ReviewSquad.
local actions = require('review-squad.actions')
local words = require('review-squad.words')

local M = {}

--- Each goes on from the keys that `lead` already lists.
local function reviewers(lead)
  local listed = lead:match('^.*,') or ''
  return vim.tbl_map(function(key)
    return listed .. key
  end, require('review-squad.request').fetch('reviewers') or { 'security', 'correctness', 'tests', 'style' })
end

local function candidates(given, lead)
  local name = table.remove(given, 1)
  local action = actions[name]
  if not action then
    return name and {} or vim.fn.sort(vim.tbl_keys(actions))
  end
  local last = given[#given]
  if name == 'review' and (last == '--only' or last == '--skip') then
    return reviewers(lead)
  elseif vim.startswith(lead, '-') then
    return vim.tbl_map(function(option)
      return '--' .. option
    end, vim.fn.sort(vim.tbl_keys(action.options or {})))
  end
  local rest = words.options(given, action.options or {}, action.prose)
  return rest and action.complete and action.complete(rest, lead) or {}
end

---@param lead string the word so far
---@param line string up to the cursor
---@return string[]
function M.complete(lead, line)
  local given = words.split(line:sub(1, #line - #lead):match('Rev%a*%s(.*)') or '')
  lead = lead:gsub('\\ ', ' ')
  local found = {}
  for _, word in ipairs(candidates(given, lead)) do
    if vim.startswith(word, lead) then
      table.insert(found, (word:gsub(' ', '\\ ')))
    end
  end
  return found
end

return M
