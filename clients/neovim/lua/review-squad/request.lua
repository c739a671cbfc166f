-- Commands for the server, about the repository that the user is in.
local buffers = require('review-squad.buffers')
local notify = require('review-squad.notify')
local server = require('review-squad.server')

local M = {}

--- That of the current file or page, or else of the working folder.
---@return string?
function M.folder()
  local file = buffers.file(0)
  return vim.b.review_squad_folder or (file and buffers.folder(file)) or buffers.folder(vim.fn.getcwd())
end

local function params(name, arguments)
  local uri = vim.b.review_squad_page or vim.uri_from_fname(M.folder() or vim.fn.getcwd())
  return { command = 'review-squad.' .. name, arguments = { vim.tbl_extend('keep', arguments or {}, { uri = uri }) } }
end

---@param name string as in docs/protocol.md, without the prefix
---@param arguments? table
---@param done? fun(result: any)
function M.send(name, arguments, done)
  local asked = params(name, arguments)
  server.when_ready(M.folder(), function(client)
    buffers.attach_all() -- a server that has just been started again must see the unsaved text
    vim.schedule(function()
      client:request('workspace/executeCommand', asked, function(problem, result)
        if problem then
          notify.warn(problem.message)
        elseif done then
          done(result)
        end
      end)
    end)
  end)
end

--- For completion, which cannot wait long. Nil if there is no answer.
---@param name string
function M.fetch(name)
  local client = server.client()
  local reply = client and client.initialized and client:request_sync('workspace/executeCommand', params(name), 2000, 0)
  return reply and reply.result or nil
end

function M.restart()
  server.stop()
  server.when_ready(M.folder(), buffers.attach_all)
end

return M
