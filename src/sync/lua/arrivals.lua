-- What callers can ask of a barrier. generations.lua has what follows from it.
--
-- Fields that declare the barrier: parties, once, ttl, on_leave.
-- head: interruptions counts its resets and cancels, and interrupted_by is the cause of the last.
-- Verdicts: passed GENERATION INDEX | broken CAUSE [PID HOST]

--#include "sync/lua/parties.lua"
--#include "sync/lua/census.lua"
--#include "sync/lua/generations.lua"
--#include "sync/lua/brief.lua"

local verbs = machine.verbs
machine.kinds = { barrier = true }

local function start(fields)
    head.parties, head.once, head.ttl = fields.parties, fields.once, fields.ttl
    head.on_leave, head.life = fields.on_leave or 'break', take_tokens(1)
    head.generation, head.known_from, head.broken, head.spent = 0, 0, nil, nil
    head.absent, head.fresh, head.ends = 0, true, now + fields.ttl
    store.drop('history')
end

-- Creates the barrier if the handle can. Returns a refusal if it is missing or differs.
local function declare(fields)
    if not head.parties then
        if not fields.parties then
            return 'missing'
        end
        start(fields)
    elseif fields.parties and fields.parties ~= head.parties then
        return format('declared %d', head.parties)
    elseif fields.once and not head.once then
        return 'reusable'
    end
end

function machine.on_open()
    if not head.kind then
        parties.start('barrier')
    elseif head.parties then
        brief.take_back()
        generations.catch_up()
        local deserted = head.waiting.size == head.absent and not (head.actor or head.roll)
        if deserted and head.ends <= now then
            generations.break_all('expired')
            head.parties = nil
        end
    end
end

function machine.on_close()
    if generations.is_filling() or not census.is_current(head.waiting) then
        parties.summon(head.waiting)
    end
    parties.save(head.parties, head.parties and brief.hand_over())
end

local function state_of(id)
    local party = parties.find(id, id)
    if not party or party.verdict then
        return party and party.verdict or 'broken unknown'
    end
    head.ends = now + head.ttl
    if id == head.actor then
        return generations.call_to_act()
    elseif generations.is_filling() then
        return 'filled 0'
    end
    return format(generations.has_filled(party) and 'filled %d' or 'waiting %d',
        generations.quiet_ms())
end

-- What the party called `name` did last in this life of the barrier.
local function last_seen(name)
    local seen = name and store.get('id:' .. name)
    if seen and seen.arrival then
        parties.find(seen.arrival) -- its verdict may be due, which changes the record
        seen = store.get('id:' .. name)
    end
    return seen and seen.life == head.life and seen or {}
end

-- The answer for a party that asks for a generation other than the open one.
local function answer_out_of_step(wanted, seen)
    -- A barrier with no past takes the parties' word, since it may have expired between phases.
    if head.fresh and generations.is_idle() then
        head.generation, head.known_from = wanted, wanted
    elseif wanted > head.generation then
        return head.broken and 'broken ' .. head.broken or format('ahead %d', head.generation)
    else
        return generations.past_verdict(wanted, seen.generation == wanted and seen.index)
    end
end

-- Fields: id, generation, acts. Answers: as `check`, or ahead GENERATION, or a refusal
function verbs.arrive(id, lease, fields)
    if store.get(id) then
        return verbs.check(id, lease, {})
    elseif fields.since and fields.interruptions ~= head.interruptions then
        return 'broken ' .. head.interrupted_by
    elseif not generations.is_ready(fields.since) then
        fields.interruptions = head.interruptions
        return census.put_off(id, lease, fields)
    end
    local refusal = declare(fields)
    if refusal then
        return refusal
    end
    local seen = last_seen(fields.id)
    local wanted = fields.generation or head.spent and seen.generation or nil
    local answer = wanted and wanted ~= head.generation and answer_out_of_step(wanted, seen)
        or head.broken and 'broken ' .. head.broken
    if answer then
        return answer
    end

    local party = {
        name = fields.id, acts = fields.acts, on_leave = fields.on_leave, process = process,
    }
    local earlier = seen.arrival and store.get(seen.arrival)
    local index = earlier and generations.has_filled(earlier) and earlier.index
    if head.actor and (wanted or index) then
        generations.watch_filled(id, party, lease, index)
    elseif head.spent or head.doomed then
        return 'broken ' .. (head.doomed or 'spent')
    else
        if earlier then
            generations.settle(seen.arrival, earlier, 'broken replaced')
        end
        generations.count(id, party, lease)
    end
    return state_of(id)
end

-- What the short cut could not count. Fields: also tidies, the subject of an arrival to forget;
-- late, if it is then sent again when the barrier may have expired or been lost.
function verbs.meet(id, lease, fields)
    local tidied = fields.tidies and client .. ':' .. fields.tidies
    if fields.late and not (store.get(tidied) or store.get(id)) then
        return 'broken ' .. (head.broken or 'unknown') -- it may have been counted before
    elseif tidied then
        verbs.forget(tidied, 0, {})
    end
    local answer = verbs.arrive(id, lease, fields)
    if tacit == 1 and not string.find(answer, '^waiting') then
        push.later(id, { stamp = '0' }, 'check')
    end
    return answer
end

-- Asks again. Fields: leave, with its cause, which a generation that has filled does not allow;
-- acted, 'done' or 'failed', from the party that ran the action.
-- Answers: a verdict | waiting RECHECK_MS | filled RECHECK_MS | act TOKEN | left
function verbs.check(id, lease, fields)
    local resumed = census.resume(id, lease, verbs.arrive)
    local party = generations.find(id)
    if not (party and party.tag) then
        return resumed or state_of(id)
    elseif fields.leave and not (generations.is_filling() or generations.has_filled(party)) then
        generations.depart(id, party, fields.leave)
        return 'left'
    end
    generations.extend(id, party, lease)
    if id == head.actor and fields.acted == 'done' then
        generations.pass(id)
    elseif id == head.actor and fields.acted then
        generations.break_all('action ' .. party.process, id)
    end
    return state_of(id)
end

-- The party wants to hear no more. Fields: leave, the cause, in case it still waits.
function verbs.forget(id, _, fields)
    local party = generations.find(id)
    if party and party.tag then
        generations.depart(id, party, fields.leave or 'stopped')
        party = store.get(id)
    end
    if party and not party.tag then
        parties.forget(id, party)
    end
    return 'done'
end

-- These concern the barrier as a whole.
local whole = {}

-- Arrivals that have been put off are in no list, and learn of it when they ask again.
local function interrupt(cause)
    head.interruptions, head.interrupted_by = (head.interruptions or 0) + 1, cause
    return cause
end

function whole.create(fields)
    local refusal = declare(fields)
    if head.broken or head.spent and not head.actor or refusal and generations.is_idle() then
        start(fields)
    elseif refusal then
        return refusal
    end
    head.ends = now + head.ttl
    return 'done'
end

function whole.cancel(fields)
    local refusal = declare(fields)
    if not (refusal or head.broken) then
        generations.break_all(interrupt('cancelled ' .. process))
        head.ends = now + head.ttl
    end
    return refusal or 'done'
end

function whole.reset(fields)
    local refusal = declare(fields)
    if not refusal then
        local cause = interrupt('reset ' .. process)
        if not generations.is_idle() then
            generations.break_all(cause)
        end
        generations.reopen()
        head.ends = now + head.ttl
    end
    return refusal or 'done'
end

-- Answers: count PARTIES | a refusal
function whole.count(fields)
    return head.parties and (declare(fields) or format('count %d', head.waiting.size)) or 'count 0'
end

census.guard(whole, generations.is_ready)
