-- What :ReviewSquad can do, by the action's name.

---@class review_squad.Context
---@field lines? [integer, integer] the command's range
---@field given string[] all the words, as typed

---@class review_squad.Action
---@field run fun(words: string[], options: table, context: review_squad.Context): string? returns what is wrong
---@field words? number how many it takes at most; by default none
---@field options? table<string, review_squad.Option>
---@field prose? boolean its words are free text
---@field raw? boolean its options are left among its words
---@field complete? fun(words: string[], lead: string): string[]

---@type table<string, review_squad.Action>
return vim.tbl_extend(
  'error',
  require('review-squad.actions.reviews'),
  require('review-squad.actions.findings'),
  require('review-squad.actions.swarm'),
  require('review-squad.actions.upkeep')
)
