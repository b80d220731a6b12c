-- Parties that only wait, at a latch or a phaser, so that their death harms nobody. `head.round`
-- is unique to the object since it was last armed or created, and nil while it is missing.
--
-- list    reached  the phase that a phaser has advanced to while this was its list
-- waiter  process; phase, at a phaser; early, while it does not know the round

local waiters = {}

function parties.verdict_for(_, party, members)
    if party.phase and party.phase < (members.reached or 0) then
        return format('passed %d 0', party.phase + 1)
    end
    return members.verdict
end

function waiters.begin_round()
    head.round, head.waiting.stale = take_tokens(1), true
end

function waiters.begin_phase(phase)
    head.waiting.reached, head.waiting.stale = phase, true
end

-- Those who came early have to learn the round, or they would not notice if it vanished.
local function tell_news(id, party)
    if not parties.find(id).verdict and party.early and head.round then
        push.later(id, party, 'check')
    end
end

function waiters.save(is_stale)
    parties.review(head.waiting, tell_news)
    parties.save(head.round, 0, is_stale)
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
        if party.expires > now or store.is_tired() then
            return
        elseif not parties.find(id).verdict then
            parties.forget(id, party)
        end
    end
end

-- Asks, or asks again. `admit(fields)` may answer a newcomer at once.
-- Fields: round, once the party knows it; leave, which does not stay; phase, which is stored.
-- Answers: a verdict | left | what `admit` returns | nil if it waits
function waiters.wait(id, lease, fields, admit)
    drop_dead_from_front()
    local party = parties.find(id, id)
    if party and party.verdict then
        return party.verdict
    elseif not party then
        local answer = fields.round and fields.round ~= head.round and 'broken vanished'
            or admit(fields)
        if answer then
            return answer
        end
    end

    local early = not head.round or nil
    if fields.leave then
        waiters.forget(id)
        return 'left'
    elseif party then
        party.early = early
        parties.extend(id, party, lease)
    else
        parties.join(id, { phase = fields.phase, process = process, early = early }, lease)
    end
end

function waiters.keep_waiting(recheck_ms)
    return format('waiting %d %d', recheck_ms, head.round or 0)
end
