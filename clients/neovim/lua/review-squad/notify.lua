-- Messages for the user.
local M = {}

local PREFIX = 'Review Squad: '

---@return boolean
function M.is_typing()
  return not vim.list_contains({ 'n', 'nt' }, vim.api.nvim_get_mode().mode)
end

--- Waits for Normal mode: a long message brings up a prompt that would swallow a typed key.
---@param text string
---@param level integer
function M.show(text, level)
  local function show()
    if M.is_typing() then
      vim.api.nvim_create_autocmd('ModeChanged', { pattern = '*:n*', once = true, callback = vim.schedule_wrap(show) })
    else
      vim.notify(PREFIX .. M.bare(text), level)
    end
  end
  vim.schedule(show)
end

--- Without the name that the server puts in front.
---@param text string
function M.bare(text)
  return (text:gsub('^' .. PREFIX, ''))
end

---@param text string
function M.info(text)
  M.show(text, vim.log.levels.INFO)
end

---@param text string
function M.warn(text)
  M.show(text, vim.log.levels.WARN)
end

return M
