-- How a phaser's parties come and go, and how its phases complete.
--
-- head    phase                  the lowest that is not complete
--         members                the list of registrations
--         registered, unarrived  how many of them are counted, and are still to arrive
--         expected               how many more must join before phase 0 can complete
--         actor, token           who runs the hook of this phase, and its token
--         over                   the verdict for all, once it has terminated or broken
--         sweep_at               no member expires before this
--         parties, hooked, outlasts, keep   as the creator declared them
-- member  process; due, the phase that it is to arrive in. It has none, and is not counted, if it
--         came during a hook and has yet to be let in, or is `leaving` once it has run the hook.
--         awaited, if it is one of the `expected`

local members = {}

function members.is_full()
    return not (head.over or head.actor) and head.expected == 0 and head.unarrived == 0
end

function members.finish(verdict)
    head.over, head.actor, head.ends = verdict, nil, now + head.keep
    head.registered, head.unarrived, head.sweep_at = 0, 0, nil
    for id, member in list.each(head.members) do
        parties.settle(id, member, verdict)
    end
    waiters.settle_all(verdict)
end

function members.terminate()
    members.finish(format('passed %d 1', head.phase))
end

function members.watch(member)
    head.sweep_at = math.min(head.sweep_at or member.expires, member.expires)
    head.ends = math.max(head.ends, member.expires + head.keep)
end

function members.count_in(id, member)
    member.due, member.awaited = head.phase, head.expected > 0 or nil
    store.put(id, member)
    head.registered, head.unarrived = head.registered + 1, head.unarrived + 1
    head.expected = math.max(0, head.expected - 1)
end

function members.count_out(id, member)
    if member.due then
        head.registered = head.registered - 1
        head.unarrived = head.unarrived - (member.due == head.phase and 1 or 0)
        member.due = nil
        store.put(id, member)
    end
end

-- After a hook, or a call to run it that was not taken up.
local function dismiss_actor()
    head.actor = nil
    for id, member in list.each(head.members) do
        if member.leaving then
            parties.settle(id, member, format('deregistered %d', member.leaving))
        elseif not member.due then
            members.count_in(id, member)
            push.later(id, member, 'check')
        end
    end
end

local function advance(terminates)
    head.phase, head.unarrived = head.phase + 1, head.registered
    if terminates or head.registered == 0 and not head.outlasts then
        members.terminate()
        return
    end
    if head.actor then
        dismiss_actor()
    end
    local verdict = format('passed %d 0', head.phase)
    for id, waiter in list.each(head.waiting) do
        if waiter.phase < head.phase then
            parties.settle(id, waiter, verdict)
        end
    end
end

-- Completes the phase if it is full. `arrived` is a member that has arrived and is asking now: the
-- hook goes only to one of those, since any other may be dead.
function members.proceed(arrived)
    if not members.is_full() then
        return
    elseif head.registered == 0 and not arrived then
        if not head.outlasts then
            members.terminate()
        end
    elseif not head.hooked then
        advance()
    elseif arrived then
        head.actor, head.token = arrived, take_tokens(1)
    else
        for id, member in list.each(head.members) do
            push.later(id, member, 'check')
        end
    end
end

-- Fields: began, the last phase whose hook the member started; acted, how that ended.
function members.take_report(id, fields)
    if id ~= head.actor or fields.began ~= head.phase or not fields.acted then
        return
    elseif fields.acted == 'failed' then
        members.finish('broken hook ' .. process)
    else
        advance(fields.acted == 'terminate')
    end
end

-- `in_hook`: if it was called to run the hook, it may have started.
function members.drop(id, member, died, in_hook)
    if id == head.actor and in_hook then
        members.finish('broken hook_lost ' .. member.process)
        return
    end
    -- One that died may come back, and would then be taken for two.
    if head.expected > 0 and (died or member.due == head.phase) then
        head.expected = head.expected + 1
    end
    members.count_out(id, member)
    parties.settle(id, member, 'lost', id)
    if id == head.actor then
        dismiss_actor()
    end
end

-- All go before the phase is looked at, so that the dead complete nothing among themselves.
function members.drop_dead()
    if not head.sweep_at or head.sweep_at > now then
        return
    end
    head.sweep_at = nil
    for id, member in list.each(head.members) do
        if member.expires > now then
            members.watch(member)
        else
            members.drop(id, member, true, true)
        end
        if head.over then
            return
        end
    end
    members.proceed()
end
