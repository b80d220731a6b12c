-- Parties that only wait, at a latch or a phaser, so that their death harms nobody. `head.round`
-- is unique to the object since it was last armed or created, and nil while it is missing.

local waiters = {}

function waiters.settle_all(verdict)
    for id, party in list.each(head.waiting) do
        parties.settle(id, party, verdict)
    end
end

-- Those who came early have to learn the round, or they would not notice if it vanished.
function waiters.begin_round()
    head.round = take_tokens(1)
    for id, party in list.each(head.waiting) do
        push.later(id, party, 'check')
    end
end

function waiters.forget(id)
    local party = store.get(id)
    if party then
        parties.forget(id, party)
    end
    return 'done'
end

local function drop_dead_from_front()
    for id, party in list.each(head.waiting) do
        if party.expires > now then
            return
        end
        parties.forget(id, party)
    end
end

-- Asks, or asks again. `admit(fields)` may answer a newcomer at once.
-- Fields: round, once the party knows it; leave, which does not stay; phase, which is stored.
-- Answers: a verdict | left | what `admit` returns | nil if it waits
function waiters.wait(id, lease, fields, admit)
    drop_dead_from_front()
    local party = store.get(id)
    if party and party.verdict then
        return party.verdict
    elseif not party then
        local answer = fields.round and fields.round ~= head.round and 'broken vanished'
            or admit(fields)
        if answer then
            return answer
        end
    end

    if fields.leave then
        waiters.forget(id)
        return 'left'
    elseif party then
        parties.extend(id, party, lease)
    else
        parties.join(id, { phase = fields.phase, process = process }, lease)
    end
end

function waiters.keep_waiting(recheck_ms)
    return format('waiting %d %d', recheck_ms, head.round or 0)
end
