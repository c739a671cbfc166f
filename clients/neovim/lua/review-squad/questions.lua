-- The server's questions. They come at any moment, so a prompt would take keys that were meant for the text,
-- and one of them might be read as consent. They wait in a corner until :ReviewSquad answer.
local notify = require('review-squad.notify')

local M = {}

local WIDTH = 60

---@class review_squad.Question
---@field text string
---@field choices lsp.MessageActionItem[]
---@field reply fun(choice: lsp.MessageActionItem?)

---@type review_squad.Question[]
local waiting = {}
local window
local group = vim.api.nvim_create_augroup('review-squad.questions', {})

--- The oldest, so that the question does not change while the user types its answer.
---@return review_squad.Question?
function M.current()
  return waiting[1]
end

local function draw()
  if window and vim.api.nvim_win_is_valid(window) then
    vim.api.nvim_win_close(window, true)
  end
  vim.api.nvim_clear_autocmds({ group = group })
  local question = M.current()
  if not question then
    return
  end
  local lines = vim.split(question.text .. '\n', '\n')
  for number, choice in ipairs(question.choices) do
    table.insert(lines, (':ReviewSquad answer %d   %s'):format(number, choice.title))
  end
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].bufhidden = 'wipe'
  local at_bottom = require('review-squad.pages').fit_beside() -- away from the start of the page that it asks about
  window = vim.api.nvim_open_win(buffer, false, {
    relative = 'editor',
    anchor = at_bottom and 'SE' or 'NE',
    row = at_bottom and vim.o.lines - vim.o.cmdheight - 1 or 0,
    col = vim.o.columns,
    width = math.max(1, math.min(WIDTH, vim.o.columns - 2)),
    height = #lines,
    focusable = false,
    style = 'minimal',
    border = 'rounded',
    title = #waiting > 1 and (' Review Squad (1 of %d) '):format(#waiting) or ' Review Squad ',
    zindex = 40, -- under completion menus and hovers
    noautocmd = true,
  })
  vim.wo[window].wrap, vim.wo[window].linebreak = true, true
  vim.api.nvim_win_set_height(window, vim.api.nvim_win_text_height(window, {}).all)
  vim.fn.matchadd('Special', [[^:ReviewSquad answer \d\+]], 10, -1, { window = window })
  vim.api.nvim_create_autocmd({ 'VimResized', 'TabEnter' }, { group = group, callback = vim.schedule_wrap(draw) })
end

local function changed()
  draw()
  require('review-squad.status').changed()
end

--- Takes questions away unanswered, as what they ask about is settled.
---@param settled fun(question: review_squad.Question): boolean
function M.drop(settled)
  waiting = vim.tbl_filter(function(question)
    return not settled(question)
  end, waiting)
  changed()
end

--- Drops those with this choice, after a command that means the same.
---@param title string
---@param except? string[] the texts of those that still stand
function M.drop_offering(title, except)
  M.drop(function(question)
    return not vim.list_contains(except or {}, question.text)
      and vim.iter(question.choices):any(function(choice)
        return choice.title == title
      end)
  end)
end

--- Runs in the request's own coroutine, which sleeps until the answer.
---@param params lsp.ShowMessageRequestParams
function M.ask(params)
  local request = coroutine.running()
  local question = { text = notify.bare(params.message), choices = params.actions or {} }
  function question.reply(choice)
    M.drop(function(other)
      return other == question
    end)
    coroutine.resume(request, choice or vim.NIL)
  end
  local yes = vim.tbl_get(question.choices, 1, 'title')
  if yes == 'Apply' or yes == 'Keep' then
    M.drop_offering(yes) -- their pages have been replaced, and nobody must agree to what is not shown
  end
  table.insert(waiting, question)
  changed()
  return coroutine.yield()
end

---@param number? string of the choice; without it the user picks, and cancelling leaves the question unanswered
function M.answer(number)
  local question = M.current()
  if not question then
    return notify.info('No question is waiting.')
  elseif not number then
    local function label(choice)
      return choice.title
    end
    return vim.ui.select(question.choices, { prompt = question.text, format_item = label }, question.reply)
  end
  local choice = question.choices[tonumber(number)]
  if not choice then
    return notify.warn(('Answer with a number from 1 to %d.'):format(#question.choices))
  end
  question.reply(choice)
end

--- The server that asked is gone.
function M.forget()
  waiting = {}
  changed()
end

return M
