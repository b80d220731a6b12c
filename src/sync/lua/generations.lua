-- How a barrier's generation fills, passes and breaks.
--
-- head       generation    the oldest one without a verdict, or the one that broke
--            broken        the cause, until the barrier is reopened
--            doomed        why the next one will be broken when the action of this one is done
--            actor, token  who runs the action of the generation that has filled, and its token
--            filled        how many at the front of the list belong to that generation
--            absent        how many in the list have left but stay counted
--            sweep_at      nobody in the list expires before this
--            life          unique to this barrier since it was last created
--            fresh, spent  no generation has had a verdict; a one-shot barrier has filled
-- party      name, acts, on_leave, process, absent, and index once its generation has filled
-- "id:NAME"  life, and the arrival that waits, or the generation and index that passed last
-- "history"  the causes of generations that broke; all others from head.known_from on passed

local generations = {}

do
    local MAX_HISTORY = 256

    local function watch_expiry(party)
        local alone = head.waiting.size == 1
        head.sweep_at = math.min(not alone and head.sweep_at or party.expires, party.expires)
    end

    local function forget_name(id, party)
        local seen = party.name and store.get('id:' .. party.name)
        if seen and seen.arrival == id then
            store.drop('id:' .. party.name)
        end
    end

    function generations.settle(id, party, verdict, caller)
        forget_name(id, party)
        head.filled = head.filled - (party.index and 1 or 0)
        head.absent = head.absent - (party.absent and 1 or 0)
        parties.settle(id, party, verdict, party.absent and id or caller)
    end

    function generations.break_all(cause, caller)
        head.broken, head.doomed, head.actor, head.fresh = cause, nil, nil, nil
        for id, party in list.each(head.waiting) do
            generations.settle(id, party, 'broken ' .. cause, caller)
        end
    end

    -- A generation that has filled is not harmed by what becomes of the next.
    local function break_open_one(cause)
        head.doomed = cause
        for id, party in list.each(head.waiting) do
            if not party.index then
                generations.settle(id, party, 'broken ' .. cause)
            end
        end
    end

    function generations.call_to_act()
        return format('act %d', head.token)
    end

    local function release_filled(caller)
        for id, party in list.each(head.waiting) do
            if not party.index then
                break
            end
            local verdict = format('passed %d %d', head.generation, party.index)
            generations.settle(id, party, verdict, caller)
            if party.name then
                store.put('id:' .. party.name, {
                    life = head.life, generation = head.generation, index = party.index,
                    loose = true, expires = now + head.ttl,
                })
            end
        end
        head.generation, head.actor, head.fresh = head.generation + 1, nil, nil
        head.broken, head.doomed = head.doomed, nil
    end

    -- Returns the last of them who is still there.
    local function give_indexes()
        local last_id, last
        for id, party in list.each(head.waiting) do
            head.filled = head.filled + 1
            party.index = head.parties - head.filled
            store.put(id, party)
            if not party.absent then
                last_id, last = id, party
            end
            if party.index == 0 then
                return last_id, last
            end
        end
    end

    -- A loop, because arrivals pile up while an action runs.
    local function advance(caller)
        while not head.actor and head.waiting.size >= head.parties do
            head.spent = head.once
            local last_id, last = give_indexes()
            if last and last.acts then
                head.actor, head.token = last_id, take_tokens(1)
                if last_id ~= caller then
                    push.later(last_id, last, generations.call_to_act())
                end
            else
                release_filled(caller)
            end
        end
    end

    function generations.pass(caller)
        release_filled(caller)
        advance(caller)
    end

    function generations.count(id, party, lease)
        parties.join(id, party, lease)
        watch_expiry(party)
        if party.name then
            store.put('id:' .. party.name, { life = head.life, arrival = id })
        end
        advance(id)
    end

    -- For a restarted party of the generation that has filled: it shares the verdict, uncounted.
    function generations.watch_filled(id, party, lease, index)
        party.name, party.index = nil, index or head.parties
        head.filled = head.filled + 1
        parties.join(id, party, lease, head.waiting.first)
        watch_expiry(party)
    end

    function generations.extend(id, party, lease)
        if party.absent then
            party.absent, head.absent = nil, head.absent - 1
        end
        parties.extend(id, party, lease)
        watch_expiry(party)
    end

    function generations.depart(id, party, cause)
        local on_leave = party.index and 'keep' or party.on_leave or head.on_leave
        local breaks = id == head.actor or on_leave == 'break'
        if breaks or on_leave == 'withdraw' then
            -- Kept like any verdict, in case the request to leave is repeated.
            generations.settle(id, party, cause == 'died' and 'broken unknown' or 'left', id)
        elseif not party.absent then
            party.absent, head.absent = true, head.absent + 1
            store.put(id, party)
        end
        if breaks and head.actor and id ~= head.actor then
            break_open_one(cause .. ' ' .. party.process)
        elseif breaks then
            generations.break_all(cause .. ' ' .. party.process)
        end
    end

    function generations.drop_dead()
        if head.waiting.size == 0 or not head.sweep_at or head.sweep_at > now then
            return
        end
        head.sweep_at = nil
        for id, party in list.each(head.waiting) do
            if party.expires <= now then
                generations.depart(id, party, 'died')
            elseif not party.absent then
                watch_expiry(party)
            end
            -- The rest of the list has been settled.
            if head.broken or head.doomed and not party.index then
                return
            end
        end
    end

    function generations.reopen()
        if head.broken then
            local history = store.get('history') or { broken = {} }
            table.insert(history.broken, { generation = head.generation, cause = head.broken })
            if #history.broken > MAX_HISTORY then
                head.known_from = table.remove(history.broken, 1).generation + 1
            end
            store.put('history', history)
            head.generation = head.generation + 1
        end
        head.broken, head.spent = nil, nil
    end

    function generations.past_verdict(generation, index)
        if generation < head.known_from then
            return 'broken forgotten'
        end
        for _, past in ipairs((store.get('history') or { broken = {} }).broken) do
            if past.generation == generation then
                return 'broken ' .. past.cause
            end
        end
        return format('passed %d %d', generation, index or head.parties)
    end
end
