-- How a barrier's generation fills, passes and breaks.
--
-- When enough parties wait, and none of them is dead, a roll call gives each its index. It may take
-- several calls, during which nobody comes or goes. Those who were called become a closed list.
--
-- head       generation    the oldest one without a verdict, or the one that broke
--            broken        the cause, until the barrier is reopened
--            doomed        why the next one will be broken when the action of this one is done
--            roll          those who have been called so far, as a list; also `absent` and `actor`
--            recount_at    no roll call begins until all who were dead by then have been found
--            actor, token  who runs the action of the generation that has filled, and its token
--            filled        the tag of that generation's list, which has no verdict yet
--            absent        how many in `waiting` have left but stay counted
--            life          unique to this barrier since it was last created
--            fresh, spent  no generation has had a verdict; a one-shot barrier has filled
-- list       passed        its generation, if that is its verdict
-- party      name, acts, on_leave, process, absent; index, once it has been called;
--            cause, if it went during a roll call, and has been made to expire instead
-- "id:NAME"  life, and the arrival that waits, or the generation and index that passed last
-- "history"  the causes of generations that broke; all others from head.known_from on passed

local generations = {}

do
    local MAX_HISTORY = 256

    function generations.is_filling()
        return head.parties and not head.actor and head.waiting.size >= head.parties
    end

    function generations.is_idle()
        return not head.actor and head.waiting.size == 0
    end

    -- Whether all that was due at that time has been done.
    function generations.is_ready(since)
        return not generations.is_filling() and census.covers(head.waiting, since)
    end

    function generations.has_filled(party)
        return head.filled and party.called == head.filled
    end

    local function retire_name(id, party, passed)
        local seen = party.name and store.get('id:' .. party.name)
        if not seen or seen.arrival ~= id then
            return
        elseif passed then
            store.put('id:' .. party.name, {
                life = seen.life, generation = passed, index = party.index,
                loose = true, expires = now + head.ttl,
            })
        else
            store.drop('id:' .. party.name)
        end
    end

    function parties.verdict_for(id, party, members)
        if members.verdict then
            retire_name(id, party, members.passed)
        end
        return members.passed and format('passed %d %d', members.passed, party.index)
            or members.verdict
    end

    -- For a party that goes alone.
    function generations.settle(id, party, verdict, caller)
        retire_name(id, party)
        head.absent = head.absent - (party.absent and 1 or 0)
        parties.settle(id, party, verdict, caller)
    end

    local function break_open_one(cause, caller)
        head.absent = 0
        parties.settle_all('waiting', 'broken ' .. cause, caller)
    end

    function generations.break_all(cause, caller)
        if head.filled then
            parties.close(head.closed[head.filled], 'broken ' .. cause, caller)
        end
        head.broken, head.doomed, head.actor, head.filled, head.fresh = cause, nil, nil, nil, nil
        break_open_one(cause, caller)
    end

    function generations.call_to_act()
        return format('act %d', head.token)
    end

    local function release(filled, caller)
        filled.passed = head.generation
        parties.close(filled, 'passed', caller)
        head.generation, head.actor, head.filled, head.fresh = head.generation + 1, nil, nil, nil
        head.broken, head.doomed = head.doomed, nil
    end

    -- The action falls to the last of them who is still there.
    local function call_next(roll)
        local id = roll.last and store.get(roll.last).next or head.waiting.first
        local party = store.get(id)
        roll.first, roll.last, roll.size = roll.first or id, id, roll.size + 1
        party.called, party.index = roll.tag, head.parties - roll.size
        store.put(id, party)
        if party.absent then
            roll.absent = (roll.absent or 0) + 1
        else
            roll.actor = party.acts and id
        end
    end

    local function fill(roll, caller)
        local rest = head.waiting
        rest.size = rest.size - roll.size
        rest.first = rest.size > 0 and store.get(roll.last).next or nil
        rest.last = rest.first and rest.last
        head.roll, head.spent, head.absent = nil, head.once, head.absent - (roll.absent or 0)
        if not roll.actor then
            release(roll, caller)
            return
        end
        head.closed[roll.tag], head.filled = roll, roll.tag
        head.actor, head.token = roll.actor, take_tokens(1)
        if head.actor ~= caller then
            push.later(head.actor, store.get(head.actor), generations.call_to_act())
        end
    end

    local function may_call_roll()
        return generations.is_filling() and not head.waiting.unswept
            and census.covers(head.waiting, head.recount_at or 0)
    end

    -- It may fill several, because arrivals pile up while an action runs.
    local function advance(caller)
        while not store.is_tired() and (head.roll or may_call_roll()) do
            head.roll = head.roll or parties.new_list()
            call_next(head.roll)
            if head.roll.size == head.parties then
                fill(head.roll, caller)
            end
        end
    end

    function generations.pass(caller)
        release(head.closed[head.filled], caller)
        head.recount_at = now
        advance(caller)
    end

    function generations.count(id, party, lease)
        parties.join(id, party, lease)
        list.watch(head.waiting, party)
        if party.name then
            store.put('id:' .. party.name, { life = head.life, arrival = id })
        end
        advance(id)
    end

    -- For a restarted party of the generation that has filled: it shares the verdict, uncounted.
    function generations.watch_filled(id, party, lease, index)
        party.name, party.called, party.index = nil, head.filled, index or head.parties
        parties.join(id, party, lease)
    end

    function generations.extend(id, party, lease)
        if generations.has_filled(party) then
            parties.extend(id, party, lease)
        elseif not (head.roll and (party.absent or party.expires <= now)) then
            party.absent, head.absent = nil, head.absent - (party.absent and 1 or 0)
            parties.extend(id, party, lease)
            list.watch(head.waiting, party)
        end
    end

    function generations.depart(id, party, cause)
        local is_actor = id == head.actor
        local on_leave = is_actor and 'break' or party.on_leave or head.on_leave
        if not is_actor and (party.absent or generations.has_filled(party)) then
            return
        elseif head.roll then
            party.cause, party.expires, head.recount_at = cause, now, now + 1
            store.put(id, party)
            list.watch(head.waiting, party)
        elseif on_leave == 'keep' then
            party.absent, head.absent = true, head.absent + 1
            store.put(id, party)
        else
            -- Kept like any verdict, in case the request to leave is repeated.
            generations.settle(id, party, cause == 'died' and 'broken unknown' or 'left', id)
            if on_leave == 'break' and head.actor and not is_actor then
                -- A generation that has filled is not harmed by what becomes of the next.
                head.doomed = cause .. ' ' .. party.process
                break_open_one(head.doomed)
            elseif on_leave == 'break' then
                generations.break_all(cause .. ' ' .. party.process)
            end
        end
    end

    local function drop_if_dead(id, party)
        if party and party.tag and party.expires <= now and not head.roll then
            generations.depart(id, party, party.cause or 'died')
        end
    end

    -- Returns the record of the caller, whom the sweep may not have reached yet.
    function generations.find(id)
        drop_if_dead(id, parties.find(id, id))
        return store.get(id)
    end

    function generations.catch_up()
        if head.actor then
            drop_if_dead(head.actor, store.get(head.actor))
        end
        if not head.roll then
            census.take(head.waiting, drop_if_dead)
        end
        advance()
    end

    -- Until something can happen with no request.
    function generations.quiet_ms()
        local acting = head.actor and math.max(0, store.get(head.actor).expires - now)
        local sweep = census.due_in(head.waiting)
        return acting and math.min(acting, sweep or acting) or sweep or 0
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
