-- An election is a mutex whose holder, the leader, has a value.
-- This file is for those who watch it.
--
-- head    watched   the term that the watchers know of; 0 for no leader

--#include "lua/watchers.lua"

local function current_leader()
    local hold = head.holders.first and store.get(head.holders.first)
    if hold and not is_revoked(hold) then
        return hold, hold.token
    end
    return nil, 0
end

function machine.tell_watchers()
    local _, term = current_leader()
    watchers.remove_expired()
    if head.watchers.size == 0 then
        head.watchers, head.watched = nil, nil
        return
    elseif term ~= head.watched then
        head.watched = term
        watchers.notify()
    end
    watchers.tell()
end

-- Answers: done
function verbs.unwatch(id)
    watchers.remove(id)
    return 'done'
end

-- Fields: election; known, a term whose end the caller wants to hear of.
-- Answers: an array of "leader RECHECK_MS" and, if there is one, its line as a holder and its value
function verbs.leader(id, lease, fields)
    local refusal = declare(fields)
    if refusal then
        return refusal
    end
    local leader, term = current_leader()
    if term == fields.known then
        head.watchers, head.watched = head.watchers or { size = 0 }, term
        watchers.add(id, lease)
        head.horizon = math.max(head.horizon, now + lease)
    else
        watchers.remove(id)
    end
    local answer = format('leader %d', list.until_sweep(head.holders, lease))
    return leader and { answer, describe(leader), leader.value } or answer
end
