#!lua flags=allow-oom
-- Latches.
--
-- head       round     unique to this arming; nil while the latch is missing
--            count     what it was armed with; `declared` is the number that handles state
--            left, keep, and cancelled, which says by whom
-- "id:NAME"  round     in which that id counted down
--
-- Fields of every verb: count, keep and ttl, as the handle states them.
-- Verdicts: passed | broken CAUSE

--#include "lua/batch.lua"
--#include "lua/machine.lua"
--#include "sync/lua/parties.lua"
--#include "sync/lua/waiters.lua"

local verbs = machine.verbs
machine.kinds = { latch = true }

local function verdict()
    if head.cancelled then
        return 'broken cancelled ' .. head.cancelled
    end
    return head.left == 0 and 'passed' or nil
end

local function finish()
    head.ends = now + head.keep
    parties.settle_all('waiting', verdict())
end

local function arm(count, fields)
    waiters.begin_round()
    head.count, head.left, head.cancelled = count, count, nil
    head.declared = fields.count or head.declared
    head.keep, head.ends = fields.keep, fields.ttl and now + fields.ttl
end

-- Creates the latch if the handle can. Returns a refusal if the handle states another number.
local function declare(fields)
    if not fields.count then
        return nil
    elseif not head.round then
        arm(fields.count, fields)
    elseif head.count and fields.count ~= head.count and fields.count ~= head.declared then
        return format('declared %d', head.count)
    end
end

local function refuse_use(fields)
    return declare(fields) or not head.round and 'missing' or head.cancelled and verdict()
end

function machine.on_open()
    if not head.kind then
        parties.start('latch')
    elseif head.ends and head.ends <= now then
        parties.settle_all('waiting', 'broken expired')
        head.round, head.count, head.declared, head.left = nil, nil, nil, nil
        head.cancelled, head.ends = nil, nil
    end
end

function machine.on_close()
    waiters.save(function(record)
        return record.round and record.round ~= head.round
    end)
end

local function admit(fields)
    return declare(fields) or verdict()
end

-- Answers: as waiters.wait | waiting RECHECK_MS ROUND | a refusal
function verbs.wait(id, lease, fields)
    return waiters.wait(id, lease, fields, admit)
        or waiters.keep_waiting(head.ends and head.ends - now or lease)
end

verbs.forget = waiters.forget

-- Fields: amount; id, which counts once. Answers: counted | ignored | a refusal
function verbs.count_down(_, _, fields)
    local refusal = refuse_use(fields)
    if refusal or head.left == 0 then
        return refusal or 'ignored'
    end
    if fields.id then
        local earlier = store.get('id:' .. fields.id)
        if earlier and earlier.round == head.round then
            return 'ignored'
        end
        store.put('id:' .. fields.id, { round = head.round })
    end
    head.left = math.max(0, head.left - fields.amount)
    if head.left == 0 then
        finish()
    end
    return 'counted'
end

-- Answers: count LEFT | a refusal
function verbs.count(_, _, fields)
    return refuse_use(fields) or format('count %d', head.left)
end

-- Answers: done | a refusal
function verbs.create(_, _, fields)
    return declare(fields) or 'done'
end

-- Answers: armed COUNT | unarmed
function verbs.armed()
    return head.count and format('armed %d', head.count) or 'unarmed'
end

-- Fields: to. Answers: done | counting
function verbs.arm(_, _, fields)
    if head.round and not verdict() then
        return 'counting'
    end
    arm(fields.to, fields)
    return 'done'
end

-- Those who wait for a latch that nobody has created can be sent home too.
-- Answers: done | a refusal
function verbs.cancel(_, _, fields)
    local refusal = declare(fields) or not head.round and head.waiting.size == 0 and 'missing'
    if not (refusal or verdict()) then
        head.round, head.keep = head.round or take_tokens(1), head.keep or fields.keep
        head.cancelled = process
        finish()
    end
    return refusal or 'done'
end

return run_batch(machine.answer, machine.finish)
