-- The holds state machine: a capacity, leased holders with weights, and a queue.
--
-- head    declared, override   the capacity that handles state, and set_permits's
--         holders, queue       lists
--         used, fair           the holders' weights added up; how many waiters are fair
--         places               the last place given out in the queue
--         sweep_at, horizon    no holder expires before the one, and no record after the other
-- record  weight, expires, stamp, process
--         a waiter: place, fair, span (tokens wanted); loose while it is passed over;
--                   deaf if it lives but gets no pushes
--         a holder: token, span (tokens given), since, revoked

local verbs = machine.verbs
machine.kinds = { mutex = true, semaphore = true }

local function capacity()
    return head.override or head.declared or 0
end

local function is_idle()
    return head.holders.size == 0 and head.queue.size == 0
end

local function watch_expiry(hold)
    local alone = head.holders.size == 1
    head.sweep_at = math.min(not alone and head.sweep_at or hold.expires, hold.expires)
end

local function extend(id, record, lease)
    record.expires, record.stamp = now + lease, stamp
    head.horizon = math.max(head.horizon, record.expires)
    store.put(id, record)
    if record.token then
        watch_expiry(record)
    end
end

local function add_holder(id, hold)
    head.used = head.used + hold.weight
    list.insert(head.holders, id, hold)
    watch_expiry(hold)
end

local function enqueue(id, waiter)
    local following
    if waiter.place then
        for other_id, other in list.each(head.queue) do
            if other.place > waiter.place then
                following = other_id
                break
            end
        end
    else
        head.places = head.places + 1
        waiter.place = head.places
    end
    waiter.loose = nil
    head.fair = head.fair + (waiter.fair and 1 or 0)
    list.insert(head.queue, id, waiter, following)
end

local function dequeue(id, waiter)
    head.fair = head.fair - (waiter.fair and 1 or 0)
    list.remove(head.queue, id, waiter)
end

local function remove(id, record)
    if record.token then
        head.used = head.used - record.weight
        list.remove(head.holders, id, record)
    elseif not record.loose then
        dequeue(id, record)
    end
    store.drop(id)
end

-- It may only be reconnecting, so it gets its place back when it next asks.
local function pass_over(id, waiter)
    dequeue(id, waiter)
    waiter.loose = true
    store.put(id, waiter)
end

local function grant_of(token, span)
    return format('granted %d %d %d', token, span, capacity())
end

-- Any other waiter that nobody listens for is taken to be dead.
local function is_waited_for(id, waiter, caller)
    return id == caller or waiter.fair or waiter.deaf
end

-- The hold keeps the waiter's expiry, so a waiter that is dead is not given a new lease.
local function offer(id, waiter, caller)
    local token, span = take_tokens(head.fair == 0 and waiter.span or 1)
    local heard = id ~= caller and push.now(id, waiter, grant_of(token, span))
    if heard or is_waited_for(id, waiter, caller) then
        dequeue(id, waiter)
        waiter.token, waiter.span, waiter.since, waiter.place = token, span, now, nil
        add_holder(id, waiter)
    else
        pass_over(id, waiter)
    end
end

-- Strictly from the front, so that small requests cannot starve a large one.
local function admit(caller)
    while head.queue.first and (head.used < capacity() or head.used == 0) do
        local id = head.queue.first
        local waiter = store.get(id)
        if waiter.expires <= now then
            remove(id, waiter)
        elseif head.used + waiter.weight <= capacity() then
            offer(id, waiter, caller)
        elseif head.queue.size == 1 and not caller then
            return
        elseif is_waited_for(id, waiter, caller) or push.is_heard(id) then
            return
        else
            pass_over(id, waiter)
        end
    end
end

local function start()
    head.holders, head.queue = { size = 0 }, { size = 0 }
    head.used, head.fair, head.places, head.horizon = 0, 0, 0, 0
end

function machine.adopt(key, text)
    local id, token, since, owner = string.match(text, '^%d+ (%S+) (%d+) (%d+) (.*)')
    start()
    head.kind, head.declared, head.horizon = 'mutex', 1, call('PEXPIRETIME', key)
    add_holder(id, {
        weight = 1, expires = head.horizon, stamp = '0', process = owner,
        token = tonumber(token), span = 1, since = tonumber(since),
    })
end

function machine.on_open()
    if not head.kind then
        start()
    elseif head.sweep_at and head.sweep_at <= now then
        head.sweep_at = nil
        for id, hold in list.each(head.holders) do
            if hold.expires <= now then
                remove(id, hold)
            else
                watch_expiry(hold)
            end
        end
    end
end

function machine.on_close()
    admit()
    if is_idle() and not head.override then
        store.delete()
    else
        store.save(not head.override and head.horizon or nil)
    end
end

-- Returns a refusal if the handle's idea of the object is not the stored one.
local function declare(fields, caller)
    local kind, permits = 'mutex', 1
    if fields.semaphore then
        kind, permits = 'semaphore', fields.permits
    end
    admit(caller)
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
    return capacity() > 0 and weight > capacity() and format('too_many %d', capacity())
end

-- Asks, or asks again. Fields: semaphore, permits, weight, fair, span; try, which never queues.
-- Answers: granted TOKEN SPAN CAPACITY | queued RECHECK_MS CAPACITY | busy | revoked | a refusal
function verbs.acquire(id, lease, fields)
    local record = store.get(id)
    if not record then
        record = { weight = fields.weight or 1, fair = fields.fair, process = process }
        local refusal = declare(fields, id) or refuse_weight(record.weight)
        if refusal then
            return refusal
        elseif fields.try and (head.queue.first or head.used + record.weight > capacity()) then
            return 'busy'
        end
    elseif record.revoked then
        return 'revoked'
    elseif record.loose and refuse_weight(record.weight) then
        return refuse_weight(record.weight)
    end

    extend(id, record, lease)
    if not record.token then
        record.span = fields.span
        record.deaf = (record.loose or record.deaf) and not push.is_heard(id) or nil
        if record.loose or not record.place then
            enqueue(id, record)
        end
        admit(id)
    end
    if record.token then
        return grant_of(record.token, record.span)
    end
    return format('queued %d %d', head.used > 0 and head.sweep_at - now or lease, capacity())
end

-- What the short cut could not grant.
verbs.lock = verbs.acquire

-- With a lease of 0 it only looks. Answers: held | revoked | gone
function verbs.renew(id, lease)
    local hold = store.get(id)
    if not (hold and hold.token) then
        return 'gone'
    elseif hold.revoked then
        return 'revoked'
    elseif lease > 0 then
        extend(id, hold, lease)
    end
    return 'held'
end

-- Ends a hold or a wait. Answers: released | revoked | gone
function verbs.release(id)
    local record = store.get(id)
    if not record then
        return 'gone'
    end
    remove(id, record)
    return record.revoked and 'revoked' or 'released'
end

-- The holders keep their room until they release or expire. Answers: revoked HOLDERS
function verbs.revoke(_, _, fields)
    local refusal = declare(fields)
    if refusal then
        return refusal
    end
    for id, hold in list.each(head.holders) do
        hold.revoked = true
        store.put(id, hold)
        push.later(id, hold, 'check')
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
    -- A waiter that is dropped learns why when it asks again.
    for id, waiter in list.each(head.queue) do
        if refuse_weight(waiter.weight) then
            remove(id, waiter)
            push.later(id, waiter, 'check')
        end
    end
    return 'done'
end

-- Answers: available PERMITS
function verbs.available(_, _, fields)
    return declare(fields) or refuse_weight(0)
        or format('available %d', math.max(0, capacity() - head.used))
end

-- Answers: an array of holders, then "holder TOKEN SINCE_MS WEIGHT PID HOST" for each
function verbs.holders(_, _, fields)
    local answer = { declare(fields) or 'holders' }
    for _, hold in list.each(head.holders) do
        answer[#answer + 1] =
            format('holder %d %d %d %s', hold.token, hold.since, hold.weight, hold.process)
    end
    return answer
end
