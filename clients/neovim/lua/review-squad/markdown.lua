-- Makes the server's Markdown read well in a buffer, where Neovim's highlighting alone leaves it rough.
local M = {}

local namespace = vim.api.nvim_create_namespace('review-squad.markdown')
local DIFF_GROUPS = { ['+'] = 'Added', ['-'] = 'Removed', ['@'] = 'Comment' }

--- The server escapes what must not be read as markup. Within a code span, a backslash is itself.
local function hide_escapes(line, marks, row)
  local at = line:find('[\\`]')
  while at do
    local last = at + 1
    if line:sub(at, at) == '\\' then
      table.insert(marks, { row, at - 1, { end_col = at, conceal = '' } })
    else
      last = line:find('`', at + 1, true) or at
    end
    at = line:find('[\\`]', last + 1)
  end
end

---@param buffer integer
---@param lines string[]
function M.fill(buffer, lines)
  local marks, fence, language = {}, nil, nil
  for number, line in ipairs(lines) do
    if line == fence then
      fence = nil
    elseif fence then
      local group = language == 'diff' and (DIFF_GROUPS[line:sub(1, 1)] or 'Normal')
      marks[#marks + 1] = group and { number - 1, 0, { end_col = #line, hl_group = group } } or nil
    elseif line:find('^```') then
      fence, language = line:match('^(`+)(%S*)')
    else
      -- A concealed address would still wrap the line, and gF follows the place without it.
      lines[number] = line:gsub('^%[(`[^`]+`)%]%(file:%S+%)', '%1')
      hide_escapes(lines[number], marks, number - 1)
    end
  end
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].modifiable = false
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(buffer, namespace, unpack(mark))
  end
end

return M
