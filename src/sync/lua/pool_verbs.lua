-- The requests that pool.lua answers.

local verbs = machine.verbs

-- Returns a refusal if the handle's idea of the object is not the stored one.
local function declare(fields, caller)
    local kind, permits = 'mutex', 1
    if fields.semaphore then
        kind, permits = 'semaphore', fields.permits
    elseif fields.election then
        kind = 'election'
    end
    settle(caller)
    if is_idle() and not head.override then
        head.kind, head.declared = kind, permits
    elseif kind ~= head.kind then
        return 'kind ' .. head.kind
    elseif permits and permits ~= head.declared and permits ~= head.override then
        if head.declared and not is_idle() then
            return format('declared %d', head.declared)
        end
        head.declared = permits
    end
end

local function refuse_weight(weight)
    if not (head.override or head.declared) then
        return 'missing'
    end
    return is_too_heavy(weight) and format('too_many %d', capacity())
end

local function describe(hold)
    return format('holder %d %d %d %s', hold.token, hold.since, hold.weight, hold.process)
end

-- Asks, or asks again.
-- Fields: semaphore, permits, election, value, weight, fair, span; try, which never queues.
-- Answers: granted TOKEN SPAN CAPACITY | queued RECHECK_MS CAPACITY | busy | revoked | a refusal
function verbs.acquire(id, lease, fields)
    local record = store.get(id)
    if not record then
        record = { weight = fields.weight or 1, fair = fields.fair, process = process }
        record.value = fields.value
        local refusal = declare(fields, id) or refuse_weight(record.weight)
        if refusal then
            return refusal
        elseif fields.try and (head.queue.first or not fits(record.weight)) then
            -- What is in its way may be dead.
            return settle(id) and format('queued 0 %d', capacity()) or 'busy'
        end
    elseif record.token and is_revoked(record) then
        return 'revoked'
    elseif not record.token and refuse_weight(record.weight) then
        remove(id, record)
        return refuse_weight(record.weight)
    end

    extend(id, record, lease)
    local unfinished
    if not record.token then
        record.span = fields.span
        record.deaf = (record.loose or record.deaf) and not push.is_heard(id) or nil
        if record.loose or not record.place then
            enqueue(id, record)
        end
        unfinished = admit(id)
    end
    if record.token then
        return grant_of(record.token, record.span)
    end
    local recheck_ms = unfinished and 0 or list.until_sweep(head.holders, lease)
    return format('queued %d %d', recheck_ms, capacity())
end

-- What the short cut could not grant.
verbs.lock = verbs.acquire

-- With a lease of 0 it only looks. Answers: held | revoked | gone
function verbs.renew(id, lease)
    local hold = store.get(id)
    if not (hold and hold.token) then
        return 'gone'
    elseif is_revoked(hold) then
        return 'revoked'
    elseif lease > 0 then
        extend(id, hold, lease)
    end
    return 'held'
end

-- Renews a mutex's holder as a reader.
function verbs.downgrade(id, lease)
    local answer = verbs.renew(id, lease)
    if answer == 'held' then
        local hold = store.get(id)
        head.used, hold.weight = head.used - hold.weight, 0
        store.put(id, hold)
    end
    return answer
end

-- Ends a hold or a wait. Answers: released | revoked | gone
function verbs.release(id)
    local record = store.get(id)
    if not record then
        return 'gone'
    end
    remove(id, record)
    changes_hands_quickly = record.token and now - record.since < 20
    return record.token and is_revoked(record) and 'revoked' or 'released'
end

-- The holders keep their room until they release or expire. Answers: revoked HOLDERS
function verbs.revoke(_, _, fields)
    local refusal = declare(fields)
    if refusal then
        return refusal
    end
    head.revoked_below = take_tokens(1)
    -- Any others learn of it when they next renew.
    for id, hold in list.each(head.holders) do
        push.later(id, hold, 'check')
        if store.is_tired() then
            break
        end
    end
    return format('revoked %d', head.holders.size)
end

-- Fields: override, or none to reset it. Answers: done
function verbs.resize(_, _, fields)
    local refusal = declare(fields)
    if refusal then
        return refusal
    end
    head.override = fields.override
    -- Any others are refused when they next ask.
    for id, waiter in list.each(head.queue) do
        if refuse_weight(waiter.weight) then
            turn_away(id, waiter)
        end
        if store.is_tired() then
            break
        end
    end
    return 'done'
end

-- Answers: available PERMITS | again
function verbs.available(_, _, fields)
    return has_unswept() and 'again' or declare(fields) or refuse_weight(0)
        or format('available %d', math.max(0, room()))
end

-- Fields: from, the NEXT of an earlier answer. If that holder has gone, it starts again.
-- Answers: an array of "holders [NEXT]", then "holder TOKEN SINCE_MS WEIGHT PROCESS" for each
function verbs.holders(_, _, fields)
    local answer = { declare(fields) or 'holders' }
    local resumes = fields.from and (store.get(fields.from) or {}).token
    local rest = resumes and { first = fields.from, last = head.holders.last } or head.holders
    for id, hold in list.each(rest) do
        if store.is_tired() and id ~= rest.first then
            answer[1] = answer[1] .. ' ' .. id
            break
        end
        answer[#answer + 1] = hold.expires > now and describe(hold) or nil
    end
    return answer
end
