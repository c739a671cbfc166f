if vim.g.loaded_review_squad then
  return
end
vim.g.loaded_review_squad = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('Review Squad needs Neovim 0.11 or later.', vim.log.levels.ERROR)
  return
end

vim.api.nvim_create_user_command('ReviewSquad', function(command)
  require('review-squad.command').run(command)
end, {
  nargs = '*',
  range = true,
  desc = 'Review code, and act on findings',
  complete = function(lead, line, position)
    return require('review-squad.complete').complete(lead, line:sub(1, position))
  end,
})

local function attach(buffer, saved)
  -- Later, as plugins often make a buffer special just after they have opened it.
  vim.schedule(function()
    require('review-squad.buffers').attach(buffer, saved)
  end)
end

-- vim.lsp.enable() would miss the files that have no file type.
vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufWritePost' }, {
  group = vim.api.nvim_create_augroup('review-squad', {}),
  desc = 'Attach Review Squad',
  callback = function(event)
    attach(event.buf, event.event == 'BufWritePost')
  end,
})

for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
  attach(buffer)
end
