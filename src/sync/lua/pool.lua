-- The holds state machine: a capacity, leased holders with weights, and a queue.
-- A weight of 0 is a reader of a mutex. pool_verbs.lua has the requests.
--
-- head    declared, override   the capacity that handles state, and set_permits's
--         holders, queue       lists
--         used, fair           the holders' weights added up; how many waiters are fair
--         places               the last place given out in the queue
--         sweep_at, horizon    no holder expires before the one, and no record after the other
--         watchers             only while anyone waits for a new leader; see election.lua
-- record  weight, expires, stamp, process; value, if it is a candidate
--         a waiter: place, fair, span (tokens wanted); loose while it is passed over;
--                   deaf if it lives but gets no pushes
--         a holder: token, span (tokens given), since, revoked

machine.kinds = { mutex = true, semaphore = true, election = true }

local function capacity()
    return head.override or head.declared or 0
end

-- Readers have the whole of it between them.
local function room()
    return (head.used == 0 and head.holders.size > 0) and 0 or capacity() - head.used
end

local function fits(weight)
    if weight == 0 then
        return head.used == 0
    end
    return weight <= room()
end

local function is_idle()
    return head.holders.size == 0 and head.queue.size == 0 and not head.watchers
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
        elseif fits(waiter.weight) then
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

local function settle(caller)
    admit(caller)
    if head.watchers then
        machine.tell_watchers()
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
    settle()
    if is_idle() and not head.override then
        store.delete()
    else
        store.save(not head.override and head.horizon or nil)
    end
end
