-- Applies a fix whole or not at all. Neovim's own handler skips a buffer that has changed, and reports success.
local M = {}

local function is_stale(change)
  local version = vim.tbl_get(change, 'textDocument', 'version')
  return type(version) == 'number' and vim.lsp.util.buf_versions[vim.uri_to_bufnr(change.textDocument.uri)] > version
end

--- An empty buffer has a line already, so a new file would end in a blank one.
local function trim_new_files(changes)
  for at, change in ipairs(changes) do
    local content = change.kind == 'create' and vim.tbl_get(changes, at + 1, 'edits', 1)
    if content then
      content.newText = content.newText:gsub('\n$', '')
    end
  end
end

---@param edit lsp.WorkspaceEdit
---@return lsp.ApplyWorkspaceEditResult
function M.apply(edit)
  if vim.iter(edit.documentChanges or {}):any(is_stale) then
    return { applied = false, failureReason = 'the text has just changed, so try again' }
  end
  trim_new_files(edit.documentChanges or {})
  local applied, problem = pcall(vim.lsp.util.apply_workspace_edit, edit, 'utf-8')
  return { applied = applied, failureReason = problem }
end

return M
