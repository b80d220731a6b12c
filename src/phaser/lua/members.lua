-- How a phaser's parties come and go, and how its phases complete.
--
-- head    phase                  the lowest that is not complete
--         members                the list of registrations
--         registered, unarrived  how many of them are counted, and are still to arrive
--         expected               how many more must join before phase 0 can complete
--         entering               how many have come during the hook, and are not counted yet
--         full                   `since` when all have arrived, and if they were `called` to act
--         actor, token           who runs the hook of this phase, and its token
--         over                   the verdict for all, once it has terminated or broken
--         parties, hooked, outlasts, keep   as the creator declared them
-- member  process; due, the phase that it is to arrive in. It has none if it is `entering`, or is
--         `leaving` once it has run the hook.
--         awaited, if it is one of the `expected`

local members = {}

function members.is_full()
    return not (head.over or head.actor) and head.expected == 0 and head.unarrived == 0
end

function members.is_ready(since)
    return census.covers(head.members, since)
end

function members.finish(verdict)
    head.over, head.actor, head.ends = verdict, nil, now + head.keep
    head.registered, head.unarrived, head.entering, head.full = 0, 0, 0, nil
    parties.settle_all('members', verdict)
    parties.settle_all('waiting', verdict)
end

function members.terminate()
    members.finish(format('passed %d 1', head.phase))
end

function members.watch(member)
    list.watch(head.members, member)
    head.ends = math.max(head.ends, member.expires + head.keep)
end

local function count(newcomers)
    head.registered, head.unarrived = head.registered + newcomers, head.unarrived + newcomers
    head.full = nil
end

function members.count_in(id, member)
    if head.actor then
        member.entering, head.entering = true, head.entering + 1
    else
        member.due, member.awaited = head.phase, head.expected > 0 or nil
        head.expected = math.max(0, head.expected - 1)
        count(1)
    end
    store.put(id, member)
end

-- Those who came during a hook are counted all at once, and each record follows when it is next
-- read. The phase is still the same then, since it waits for them.
local function let_in(id, member)
    if member.entering and not head.actor then
        member.entering, member.due = nil, head.phase
        store.put(id, member)
        return true
    end
end

function members.count_out(id, member)
    if member.due then
        head.registered = head.registered - 1
        head.unarrived = head.unarrived - (member.due == head.phase and 1 or 0)
    elseif member.entering then
        head.entering = head.entering - 1
    end
    member.due, member.entering = nil, nil
    store.put(id, member)
end

-- After a hook, or a call to run it that was not taken up.
local function dismiss_actor()
    local actor = store.get(head.actor)
    if actor.leaving then
        parties.settle(head.actor, actor, format('deregistered %d', actor.leaving))
    end
    count(head.entering)
    head.members.stale = head.members.stale or head.entering > 0 or nil
    head.actor, head.entering = nil, 0
end

local function advance(terminates)
    head.phase, head.unarrived, head.full = head.phase + 1, head.registered, nil
    if terminates or head.registered == 0 and not head.outlasts then
        members.terminate()
        return
    end
    if head.actor then
        dismiss_actor()
    end
    waiters.begin_phase(head.phase)
end

-- Completes the phase if it is full. `arrived` is a member that has arrived and is asking now: the
-- hook goes only to one of those, since any other may be dead.
function members.proceed(arrived)
    if not members.is_full() then
        return
    end
    head.full = head.full or { since = now }
    -- The dead complete nothing among themselves, and a hook is told how many parties there are.
    local needs_census = not arrived or head.hooked and not store.get(arrived).leaving
    if needs_census and not members.is_ready(head.full.since) then
        return
    elseif head.registered == 0 and not arrived then
        if not head.outlasts then
            members.terminate()
        end
    elseif not head.hooked then
        advance()
    elseif arrived then
        head.actor, head.token = arrived, take_tokens(1)
    elseif not head.full.called then
        head.full.called, head.members.stale = true, true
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
    let_in(id, member)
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

local function drop_one_dead(id, member)
    members.drop(id, member, true, true)
end

function members.drop_dead()
    if census.take(head.members, drop_one_dead) then
        members.proceed()
    end
end

-- Returns the member, or else nil and what became of it.
function members.find(id)
    local member = parties.find(id, id)
    if not (member and member.tag) then
        return nil, member and member.verdict or 'lost'
    elseif member.expires <= now then -- the sweep has yet to reach it
        drop_one_dead(id, member)
        members.proceed()
        return members.find(id)
    end
    let_in(id, member)
    return member
end

local function rouse(id, member)
    if let_in(id, member) or members.is_full() and head.hooked then
        push.later(id, member, 'check')
    end
end

function members.save()
    parties.review(head.members, rouse)
    if not census.is_current(head.members) then
        parties.summon(head.members)
    end
    waiters.save()
end
