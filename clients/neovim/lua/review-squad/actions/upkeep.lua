-- Installing, setting up and looking after the server.
local in_terminal = {
  raw = true,
  words = math.huge,
  run = function(_, _, context)
    require('review-squad.terminal').run(context.given)
  end,
}

local M = { setup = in_terminal, doctor = in_terminal, hook = in_terminal }

M.install = {
  run = function()
    require('review-squad.install').run()
  end,
}

M.restart = { run = require('review-squad.request').restart }

M.status = {
  run = function()
    require('review-squad.notify').info(require('review-squad.status').describe())
  end,
}

M.log = {
  run = function()
    vim.cmd('botright new')
    vim.bo.buftype, vim.bo.bufhidden, vim.bo.buflisted = 'nofile', 'wipe', false
    local _, lines = pcall(vim.fn.readfile, vim.lsp.log.get_filename(), '', -200)
    -- Neovim logs each piece of a server's stderr as one escaped string.
    local text = type(lines) == 'table' and table.concat(lines, '\n'):gsub('\\n', '\n') or 'Nothing has been logged.'
    vim.api.nvim_buf_set_lines(0, 0, -1, false, vim.split(text, '\n'))
    vim.cmd('$')
  end,
}

return M
