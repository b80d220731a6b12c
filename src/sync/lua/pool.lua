-- The holds state machine: a capacity, leased holders with weights, and a queue.
-- A weight of 0 is a reader of a mutex. pool_verbs.lua has the requests.
--
-- head    declared, override   the capacity that handles state, and set_permits's
--         holders, queue       lists
--         used, fair           the holders' weights added up; how many waiters are fair
--         places               the last place given out in the queue
--         horizon              no record expires after this
--         loose, loose_until   at most so many waiters are passed over, and none expires later
--         revoked_below        holders with a lower token have been told to go
--         watchers             only while anyone waits for a new leader; see election.lua
-- record  weight, expires, stamp, process; value, if it is a candidate
--         a waiter: place, fair, span (tokens wanted); loose while it is passed over;
--                   deaf if it lives but gets no pushes
--         a holder: token, span (tokens given), since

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

local function is_revoked(hold)
    return hold.token < (head.revoked_below or 0)
end

local function is_too_heavy(weight)
    return capacity() > 0 and weight > capacity()
end

local function extend(id, record, lease)
    record.expires, record.stamp = now + lease, stamp
    head.horizon = math.max(head.horizon, record.expires)
    store.put(id, record)
    if record.token then
        list.watch(head.holders, record)
    end
end

local function add_holder(id, hold)
    head.used = head.used + hold.weight
    list.insert(head.holders, id, hold)
    list.watch(head.holders, hold)
end

-- The first with a later place. If that is too far to look, the waiter goes last.
local function first_behind(place)
    for id, other in list.each(head.queue) do
        if other.place > place then
            return id
        elseif store.is_tired() then
            return nil
        end
    end
end

local function enqueue(id, waiter)
    local following = waiter.place and first_behind(waiter.place)
    if not waiter.place then
        head.places = head.places + 1
        waiter.place = head.places
    end
    head.loose, waiter.loose = head.loose - (waiter.loose and 1 or 0), nil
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
    elseif record.loose then
        head.loose = head.loose - 1
    else
        dequeue(id, record)
    end
    store.drop(id)
end

-- It may only be reconnecting, so it gets its place back when it next asks.
local function pass_over(id, waiter)
    dequeue(id, waiter)
    waiter.loose = true
    head.loose = head.loose + 1
    head.loose_until = math.max(head.loose_until, waiter.expires)
    store.put(id, waiter)
end

local function grant_of(token, span)
    return format('granted %d %d %d', token, span, capacity())
end

-- Any other waiter is taken to be dead.
local function is_waited_for(id, waiter, caller)
    return id == caller or waiter.fair or waiter.deaf or push.is_heard(id)
end

-- The hold keeps the waiter's expiry, so a waiter that is dead is not given a new lease.
local function grant(id, waiter, caller)
    local token, span = take_tokens(head.fair == 0 and waiter.span or 1)
    if id ~= caller then
        push.later(id, waiter, grant_of(token, span))
    end
    dequeue(id, waiter)
    waiter.token, waiter.span, waiter.since, waiter.place = token, span, now, nil
    add_holder(id, waiter)
end

-- It learns why when it asks again.
local function turn_away(id, waiter)
    remove(id, waiter)
    push.later(id, waiter, 'check')
end

-- Strictly from the front, so that small requests cannot starve a large one.
-- Returns true if there was more to do than one call may.
local function admit(caller)
    while head.queue.first and (head.used < capacity() or head.used == 0) do
        if store.is_tired() then
            return true
        end
        local id = head.queue.first
        local waiter = store.get(id)
        if waiter.expires <= now then
            remove(id, waiter)
        elseif is_too_heavy(waiter.weight) then
            turn_away(id, waiter)
        elseif head.queue.size == 1 and not (caller or fits(waiter.weight)) then
            return
        elseif not is_waited_for(id, waiter, caller) then
            pass_over(id, waiter)
        elseif fits(waiter.weight) then
            grant(id, waiter, caller)
        else
            return
        end
    end
end

-- Whether holders may be dead who are still counted. A sweep can be left half done for long, so one
-- that has just ended may have seen some of them too early.
local function has_unswept()
    return head.holders.unswept or head.holders.size > 0 and head.holders.sweep_at < now - 250
end

local function settle(caller)
    local unfinished = admit(caller)
    if head.watchers then
        machine.tell_watchers()
    end
    return unfinished or has_unswept()
end

local function start()
    head.holders, head.queue = { size = 0 }, { size = 0 }
    head.used, head.fair, head.places, head.horizon = 0, 0, 0, 0
    head.loose, head.loose_until = 0, 0
end

function machine.on_open()
    if not head.kind then
        start()
    end
    list.sweep(head.holders, remove)
end

-- Set by a release that came so soon that more are likely to follow.
local changes_hands_quickly

function machine.on_close()
    local brisk = changes_hands_quickly
    changes_hands_quickly = false
    -- The request with which a waiter answers carries on. The first may well be dead.
    if settle() and head.queue.first then
        push.later(head.queue.first, { stamp = '0' }, 'check')
        push.later(head.queue.last, { stamp = '0' }, 'check')
    end
    if is_idle() and not head.override then
        store.delete()
    elseif not (brisk and machine.store_as_text()) then
        store.save(not head.override and head.horizon or nil)
    end
end
