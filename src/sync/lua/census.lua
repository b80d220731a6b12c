-- Who is alive at a barrier or a phaser. Sweeping a long list for the dead takes several calls, and
-- a request that depends on the outcome waits for a sweep that began after it came.
--
-- list     sweep_began  when the sweep that is under way began
--          swept_at     when the last one that has ended began
-- request  since        when it first came, if it has had to wait

local census = {}

-- Returns whether it has finished a sweep.
function census.take(members, on_dead)
    if census.is_current(members) then
        return false
    end
    members.sweep_began = members.sweep_began or now
    list.sweep(members, on_dead)
    if not members.unswept then
        members.swept_at, members.sweep_began = members.sweep_began, nil
    end
    return not members.unswept
end

function census.is_current(members)
    return members.size == 0
        or not members.unswept and (not members.sweep_at or members.sweep_at > now)
end

-- Whether all who were dead at that time, or now, have been found.
function census.covers(members, since)
    return census.is_current(members) or (members.swept_at or 0) >= math.min(since or now, now)
end

-- In how many ms a sweep may have something to do; nil for never.
function census.due_in(members)
    return (members.unswept or members.sweep_at) and list.until_sweep(members)
end

-- Makes verbs of functions of the fields. Until `is_ready(since)` they answer: again SINCE
function census.guard(functions, is_ready)
    for name, run in pairs(functions) do
        machine.verbs[name] = function(_, _, fields)
            return is_ready(fields.since) and run(fields) or format('again %d', fields.since or now)
        end
    end
end

-- Keeps the request of a newcomer, who is told to ask again.
function census.put_off(id, lease, fields)
    head.records, fields.since = head.records + 1, fields.since or now
    parties.extend(id, { request = fields, loose = true }, lease)
    return 'filled 0'
end

-- Passes a request that was put off to `verb` once more. Returns its answer.
function census.resume(id, lease, verb)
    local party = store.get(id)
    if party and party.request then
        parties.forget(id, party)
        local answer = verb(id, lease, party.request)
        if not store.get(id) then
            parties.add_settled(id, answer, now + lease)
        end
        return answer
    end
end
