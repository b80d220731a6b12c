#!lua flags=allow-oom
-- Latches.
--
-- head       round     unique to this arming; nil while the latch is missing
--            count     what it was armed with; `declared` is the number that handles state
--            left, keep, and cancelled, which says by whom
-- list       spokesmen the id of each client's latest waiter, for the first few clients
-- "id:NAME"  round     in which that id counted down
-- "passed"   round     the last that was told to spokesmen alone
--
-- Fields of every verb: count, keep and ttl, as the handle states them.
-- Verdicts: passed ROUND | broken CAUSE

--#include "lua/batch.lua"

-- The short cut. With replicas, each spokesman asks again before it believes its push.
do
    local verb, _, _, json = unpack_struct(REQUEST, input, next_request)
    local round = #KEYS == 2 and verb == 'wait' and string.match(json, '"round":(%d+)')
    if round
        and redis.pcall('HMGET', KEYS[2], 'passed')[1] == cmsgpack.pack({ round = round + 0 }) then
        answers[2] = 'passed ' .. round
        --#include "lua/close_ledger.lua"
    end
end

--#include "lua/machine.lua"
--#include "sync/lua/parties.lua"
--#include "sync/lua/waiters.lua"

local verbs = machine.verbs
machine.kinds = { latch = true }

local MAX_SPOKESMEN = 16

local function verdict()
    if head.cancelled then
        return 'broken cancelled ' .. head.cancelled
    end
    return head.left == 0 and format('passed %d', head.round) or nil
end

local function appoint_spokesman(id)
    local spokesmen, at = head.waiting.spokesmen or {}, 1
    while at < MAX_SPOKESMEN and string.sub(spokesmen[at] or id, 1, #client) ~= client do
        at = at + 1
    end
    head.waiting.spokesmen, spokesmen[at] = spokesmen, id
end

-- A waiter that hears that a round has passed tells all of its client's that know that round. If
-- that reaches everyone, their records can wait.
local function tell_spokesmen()
    local spokesmen = head.waiting.spokesmen or {}
    local reaches_all = #spokesmen < MAX_SPOKESMEN
        and not (head.waiting.stale or head.waiting.unreviewed)
    for _, id in ipairs(spokesmen) do
        local waiter = store.get(id)
        if waiter then
            push.later(id, waiter, verdict())
        end
        reaches_all = reaches_all and waiter
    end
    if reaches_all then
        parties.rest(head.waiting)
        store.put('passed', { round = head.round })
    end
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
    local answer = waiters.wait(id, lease, fields, admit)
    if not answer then
        appoint_spokesman(id)
    end
    return answer or waiters.keep_waiting(head.ends and head.ends - now or lease)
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
        tell_spokesmen()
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
