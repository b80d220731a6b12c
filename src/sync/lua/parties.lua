-- The phases state machine, which latches, barriers and phasers share: leased parties wait in a
-- list until each is given a verdict. A verdict is kept under the party's id until the party has it
-- or its lease ends, whatever becomes of the object, so that none is ever inferred from later
-- state. While the object lasts it is kept longer, so that an arrival which is sent again is not
-- counted again.
--
-- head    waiting           the list
--         records, horizon  how many parties are stored at most, and when the last one expires
--         ends              when the object counts as missing; nil for never
-- record  expires, stamp, and `list`, if it waits in another; once settled, verdict and loose

local parties = {}

function parties.start(kind)
    head.kind, head.waiting, head.records, head.horizon = kind, { size = 0 }, 0, 0
end

function parties.extend(id, party, lease)
    party.expires, party.stamp = now + lease, stamp
    head.horizon = math.max(head.horizon, party.expires)
    store.put(id, party)
end

function parties.join(id, party, lease, following)
    head.records = head.records + 1
    parties.extend(id, party, lease)
    list.insert(head[party.list or 'waiting'], id, party, following)
end

function parties.forget(id, party)
    if not party.verdict then
        list.remove(head[party.list or 'waiting'], id, party)
    end
    store.drop(id)
    head.records = head.records - 1
    if head.records == 0 then
        head.horizon = 0
    end
end

local function put_verdict(id, verdict, expires)
    store.put(id, { verdict = verdict, loose = true, expires = math.max(expires, now + MEMORY_MS) })
end

function parties.add_settled(id, verdict, expires)
    head.records, head.horizon = head.records + 1, math.max(head.horizon, expires)
    put_verdict(id, verdict, expires)
end

-- The caller reads its own verdict in the answer.
function parties.settle(id, party, verdict, caller)
    list.remove(head[party.list or 'waiting'], id, party)
    put_verdict(id, verdict, party.expires)
    if id ~= caller then
        push.later(id, party, verdict)
    end
end

function parties.save(exists, spare_ms, is_stale)
    if exists then
        store.save(head.ends and math.max(head.ends + spare_ms, head.horizon), is_stale)
    elseif head.horizon > now then
        store.save(head.horizon, is_stale)
    else
        store.delete()
    end
end
