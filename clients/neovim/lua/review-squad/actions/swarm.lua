-- Control of swarm missions.
local request = require('review-squad.request')

local VERBS = { 'launch', 'status', 'events', 'pause', 'resume', 'cancel', 'continue', 'answer' }
local ANSWERS = { 'allow', 'reject', 'raise-cap' }

local function send(asked)
  request.send('swarm', asked)
end

local swarm = {
  words = math.huge,
  prose = true,
  options = { squads = 'number', workers = 'number', budget = 'number' },
}

function swarm.run(words, options, context)
  local verb = table.remove(words, 1) or 'status'
  if verb == 'launch' then
    if #words == 0 then
      return 'Say what the mission is to do.'
    end
    send(vim.tbl_extend('error', options, { action = verb, brief = table.concat(words, ' ') }))
  elseif verb == 'answer' then
    if #words ~= 2 then
      return 'Give the escalation, and then allow, reject or raise-cap.'
    end
    send({ action = verb, escalation = words[1], answer = words[2] })
  elseif verb == 'events' then
    require('review-squad.terminal').run(context.given)
  elseif vim.list_contains(VERBS, verb) and #words <= 1 then
    send({ action = verb, id = words[1] })
  else
    return ('Use one of %s.'):format(table.concat(VERBS, ', '))
  end
end

function swarm.complete(words)
  return #words == 0 and VERBS or (words[1] == 'answer' and #words == 2) and ANSWERS or {}
end

return { swarm = swarm }
