#!lua flags=allow-oom
-- What callers can ask of a phaser. members.lua has what follows from it. A registration and each
-- of its waits are separate records, so that a wait can end while the registration stays.
--
-- Fields that declare the phaser: parties, hooked, outlasts, keep.
-- Verdicts: passed PHASE TERMINATED | broken CAUSE [PID HOST]
-- A member's state: member DUE PHASE | act PHASE PARTIES TOKEN | waiting RECHECK_MS, to be let in |
--                   filled 0, if it was put off | deregistered PHASE | lost | left | a verdict

--#include "lua/batch.lua"
--#include "lua/machine.lua"
--#include "sync/lua/parties.lua"
--#include "sync/lua/census.lua"
--#include "sync/lua/waiters.lua"
--#include "phaser/lua/members.lua"

local verbs = machine.verbs
machine.kinds = { phaser = true }

local function create(fields)
    waiters.begin_round()
    head.parties, head.hooked = fields.parties or 1, fields.hooked
    head.outlasts, head.keep, head.ends = fields.outlasts, fields.keep, now + fields.keep
    head.phase, head.registered, head.unarrived, head.expected = 0, 0, 0, head.parties
end

local function remove(cause)
    members.finish('broken ' .. cause)
    head.round, head.over, head.ends = nil, nil, nil
end

function machine.on_open()
    if not head.kind then
        parties.start('phaser')
        head.members, head.entering = parties.new_list(), 0
    elseif head.round and head.ends <= now then
        remove('expired')
    else
        members.drop_dead()
    end
end

machine.on_close = members.save

-- Until something can happen with no request.
local function quiet_ms(lease)
    return census.due_in(head.members) or (head.ends or now + lease) - now
end

local function state_of(id)
    local member, fate = members.find(id)
    if not member then
        return fate
    elseif id == head.actor then
        return format('act %d %d %d', head.phase, head.registered, head.token)
    elseif member.due then
        return format('member %d %d', member.due, head.phase)
    end
    return format('waiting %d', quiet_ms(0))
end

-- Answers: its state | a refusal
function verbs.join(id, lease, fields)
    if store.get(id) then
        return verbs.renew(id, lease, {})
    elseif not members.is_ready(fields.since) then
        return census.put_off(id, lease, fields)
    elseif not head.round then
        create(fields)
    elseif head.over then
        return head.over
    elseif fields.parties and fields.parties ~= head.parties then
        return format('declared %d', head.parties)
    elseif fields.hooked ~= head.hooked then
        return head.hooked and 'hooked' or 'unhooked'
    end
    local member = { list = 'members', process = process }
    parties.join(id, member, lease)
    members.watch(member)
    members.count_in(id, member)
    return state_of(id)
end

-- Fields: leave, from one that no longer waits to be let in; began, acted. Answers: its state
function verbs.renew(id, lease, fields)
    local resumed = census.resume(id, lease, verbs.join)
    local member = members.find(id)
    if not member then
        return resumed or state_of(id)
    elseif fields.leave and not member.due then
        members.count_out(id, member)
        parties.settle(id, member, 'left', id)
    else
        parties.extend(id, member, lease)
        members.watch(member)
        members.take_report(id, fields)
        if member.due and member.due > head.phase then
            members.proceed(id)
        end
    end
    return state_of(id)
end

-- The phase is named, so a repeat does no harm. Returns a refusal, if any.
local function arrive(id, phase)
    local member, fate = members.find(id)
    if not member then
        return fate
    elseif phase > head.phase then
        return format('early %d', head.phase)
    elseif phase == member.due then
        member.due, head.unarrived = phase + 1, head.unarrived - 1
        store.put(id, member)
        members.proceed(id)
    end
end

-- Fields: phase. Answers: its state | early PHASE
function verbs.arrive(id, _, fields)
    return arrive(id, fields.phase) or state_of(id)
end

-- Arrives for the last time. Answers: its state
function verbs.deregister(id)
    local member = members.find(id)
    if member and member.due then
        members.count_out(id, member)
        if id == head.actor or head.hooked and members.is_full() then
            member.leaving = head.phase
        else
            parties.settle(id, member, format('deregistered %d', head.phase), id)
        end
        members.proceed(id)
    end
    return state_of(id)
end

-- The member wants to hear no more.
-- Fields: leave, 'done' or 'died' if it had joined; began, acted.
function verbs.quit(id, _, fields)
    if members.find(id) then
        members.take_report(id, fields)
    end
    local member = members.find(id)
    if member then
        -- One whose join failed never knew that it was a party, so the phaser still expects it.
        local knew = fields.leave == 'done' or fields.leave == 'died'
        if member.awaited and head.expected == 0 and not knew then
            members.count_out(id, member)
            head.expected = 1
        end
        members.drop(id, member, fields.leave == 'died', fields.began == head.phase)
        members.proceed()
    end
    return waiters.forget(id)
end

local function admit(fields)
    local refusal = fields.member and arrive(format('%s:%d', client, fields.member), fields.phase)
    if refusal or not head.round then
        return refusal
    elseif fields.phase < head.phase then
        return format('passed %d %d', head.phase, head.over and 1 or 0)
    end
    return head.over
end

-- Fields: phase; member, the number of the client's registration that arrives in it first.
-- Answers: as waiters.wait | waiting RECHECK_MS ROUND | early PHASE | what became of the member
function verbs.wait(id, lease, fields)
    return waiters.wait(id, lease, fields, admit) or waiters.keep_waiting(quiet_ms(lease))
end

verbs.forget = waiters.forget

-- These concern the phaser as a whole.
local whole = {}

-- Answers: open PHASE REGISTERED UNARRIVED | a verdict
function whole.status()
    if not head.round then
        return 'open 0 0 0'
    end
    return head.over or format('open %d %d %d', head.phase, head.registered, head.unarrived)
end

-- One that nobody has joined yet can be terminated too.
function whole.terminate(fields)
    if not head.round then
        create(fields)
    end
    if not head.over then
        members.terminate()
    end
    return 'done'
end

-- Answers: done | running
function whole.reset()
    if head.members.size > 0 then
        return 'running'
    elseif head.round then
        remove('reset')
    end
    return 'done'
end

census.guard(whole, members.is_ready)

return run_batch(machine.answer, machine.finish)
