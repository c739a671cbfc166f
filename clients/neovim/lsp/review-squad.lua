---@type vim.lsp.Config
return {
  capabilities = {
    experimental = { reviewSquad = true },
    workspace = { workspaceEdit = { documentChanges = true } }, -- Neovim can, but does not say so
    general = { positionEncodings = { 'utf-8' } }, -- the quickfix list counts bytes
  },
  -- One server serves every folder.
  reuse_client = function(client, config)
    return client.name == config.name and not client:is_stopped()
  end,
  handlers = {
    ['window/showMessage'] = function(_, params)
      local level = params.type <= vim.lsp.protocol.MessageType.Warning and 'WARN' or 'INFO'
      require('review-squad.notify').show(params.message, vim.log.levels[level])
    end,
    ['window/showMessageRequest'] = function(_, params)
      return require('review-squad.questions').ask(params)
    end,
    ['window/showDocument'] = function(_, params)
      require('review-squad.pages').open(vim.uri_to_fname(params.uri))
      return { success = true }
    end,
    ['workspace/applyEdit'] = function(_, params)
      return require('review-squad.edits').apply(params.edit)
    end,
    ['review-squad/status'] = function(_, params)
      require('review-squad.status').set(params)
    end,
    ['review-squad/findings'] = function(_, params)
      require('review-squad.findings').set(params.findings)
    end,
  },
}
