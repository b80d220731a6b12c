-- Doubly linked lists of records, so that joining and leaving cost the same at any length. A list
-- is a table in `head` with `first`, `last` and `size`. The outward links at its ends mean nothing,
-- which saves rewriting a neighbour when an end leaves.

local list = {}

-- Puts the record before the one with the id `following`, or last.
function list.insert(members, id, record, following)
    local preceding
    if not following then
        preceding, members.last = members.last, id
    else
        local neighbour = store.get(following)
        preceding = following ~= members.first and neighbour.prev or nil
        neighbour.prev = id
        store.put(following, neighbour)
    end
    if preceding then
        local neighbour = store.get(preceding)
        neighbour.next = id
        store.put(preceding, neighbour)
    else
        members.first = id
    end
    record.prev, record.next = preceding, following
    members.size = members.size + 1
    store.put(id, record)
end

function list.remove(members, id, record)
    local following = id ~= members.last and record.next or nil
    if id == members.unswept then
        members.unswept = following
    end
    if id == members.unreviewed then
        members.unreviewed = following
    end
    if members.size == 1 then
        members.first, members.last = nil, nil
    elseif id == members.first then
        members.first = record.next
    elseif id == members.last then
        members.last = record.prev
    else
        local before, after = store.get(record.prev), store.get(record.next)
        before.next, after.prev = record.next, record.prev
        store.put(record.prev, before)
        store.put(record.next, after)
    end
    record.prev, record.next = nil, nil
    members.size = members.size - 1
end

-- Iterates over ids and records. The loop may remove the current one.
function list.each(members)
    local following = members.first
    return function()
        local id = following
        local record = id and store.get(id)
        following = record and id ~= members.last and record.next or nil
        return id, record
    end
end

-- Calls `visit(id, record)` from the cursor on, for as long as this call may. The cursor is the
-- list's field 'unswept' or 'unreviewed', which is nil once the walk has ended.
function list.walk(members, cursor, visit)
    while members[cursor] and not store.is_tired() do
        local id = members[cursor]
        local record = store.get(id)
        members[cursor] = id ~= members.last and record.next or nil
        visit(id, record)
    end
end

-- Call it when a record has joined or its `expires` has changed. None expires before `sweep_at`.
function list.watch(members, record)
    local earlier = members.size > 1 and members.sweep_at or record.expires
    members.sweep_at = math.min(earlier, record.expires)
end

-- Calls `on_expired(id, record)` for the watched records that have expired. A long list takes
-- several calls.
function list.sweep(members, on_expired)
    if not members.unswept and members.sweep_at and members.sweep_at <= now then
        members.unswept, members.sweep_at = members.first, nil
    end
    list.walk(members, 'unswept', function(id, record)
        if record.expires <= now then
            on_expired(id, record)
        else
            list.watch(members, record)
        end
    end)
end

-- In how many ms `list.sweep` may have something to do.
function list.until_sweep(members, otherwise)
    return members.unswept and 0
        or members.size > 0 and math.max(0, members.sweep_at - now) or otherwise
end
