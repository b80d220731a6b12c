-- The phases state machine, which latches, barriers and phasers share: leased parties wait in a
-- list until each is given a verdict. A verdict is kept under the party's id until the party has it
-- or its lease ends, whatever becomes of the object, so that none is ever inferred from later
-- state. While the object lasts it is kept longer, so that an arrival which is sent again is not
-- counted again.
--
-- A list of any length gets its verdict in one step, by being closed. The verdict is then copied to
-- a few hundred parties in each call, and at once to any that asks.
--
-- head    waiting           the list
--         closed, tags      by tag, the lists that are closed, with their `verdict`; the last tag
--         records, horizon  how many parties are stored at most, and when the last one expires
--         ends              when the object counts as missing; nil for never
-- record  expires, stamp, and one of
--         tag      of its list, which is `waiting` unless `list` names another; or it has moved to
--                  the closed list with the tag `called`
--         verdict  once it is settled; it is then loose
--         request  the fields of one that was put off; it is then loose

local parties = {}

-- The last that has shown itself to be alive.
local latest_party

function parties.new_list()
    head.tags = head.tags + 1
    return { size = 0, tag = head.tags }
end

function parties.start(kind)
    head.kind, head.closed, head.tags, head.records, head.horizon = kind, {}, 0, 0, 0
    head.waiting = parties.new_list()
end

local function list_of(party)
    return head.closed[party.called] or head.closed[party.tag] or head[party.list or 'waiting']
end

function parties.extend(id, party, lease)
    party.expires, party.stamp, latest_party = now + lease, stamp, id
    head.horizon = math.max(head.horizon, party.expires)
    store.put(id, party)
end

function parties.join(id, party, lease)
    local members = list_of(party)
    head.records, party.tag = head.records + 1, members.tag
    parties.extend(id, party, lease)
    list.insert(members, id, party)
end

function parties.forget(id, party)
    if party.tag then
        list.remove(list_of(party), id, party)
    end
    store.drop(id)
    head.records = head.records - 1
    if head.records == 0 then
        head.horizon = 0
    end
end

local function put_verdict(id, verdict, expires)
    store.put(id, { verdict = verdict, loose = true, expires = math.max(expires, now + MEMORY_MS) })
end

function parties.add_settled(id, verdict, expires)
    head.records, head.horizon = head.records + 1, math.max(head.horizon, expires)
    put_verdict(id, verdict, expires)
end

-- The caller reads its own verdict in the answer.
function parties.settle(id, party, verdict, caller)
    list.remove(list_of(party), id, party)
    put_verdict(id, verdict, party.expires)
    if id ~= caller then
        push.later(id, party, verdict)
    end
end

-- Returns the record, settled if its verdict is due. A script defines which verdict that is, if
-- any, in `parties.verdict_for(id, party, its list)`.
function parties.find(id, caller)
    local party = store.get(id)
    local verdict = party and party.tag and parties.verdict_for(id, party, list_of(party))
    if verdict then
        parties.settle(id, party, verdict, caller)
    end
    return store.get(id)
end

-- For a list whose parties are told in another way. Copying its verdict would only delay them, and
-- most will have left after this long.
function parties.rest(members)
    members.rests_until = now + 100
end

local function is_resting(members)
    return now < (members.rests_until or 0)
end

local function drain(members, caller)
    while members.size > 0 and not (is_resting(members) or store.is_tired()) do
        parties.find(members.first, caller)
    end
    head.closed[members.tag] = members.size > 0 and members or nil
end

function parties.close(members, verdict, caller)
    head.closed[members.tag], members.verdict = members, verdict
    members.unswept = nil -- which ends a sweep that has brought this about
    drain(members, caller)
end

-- Gives one verdict to all in the list `head[name]`, and starts that anew.
function parties.settle_all(name, verdict, caller)
    local members = head[name]
    head[name] = parties.new_list()
    parties.close(members, verdict, caller)
end

-- Once `members.stale` is set, calls `visit(id, party)` for all in the list, in as many calls as
-- that takes.
function parties.review(members, visit)
    if members.stale and not members.unreviewed then
        members.unreviewed, members.stale = members.first, nil
    end
    list.walk(members, 'unreviewed', visit)
    if members.unreviewed or members.stale then
        parties.summon(members)
    end
end

-- Brings about another call, for work on the list that is left. If those who are asked are all
-- dead, the next party to renew its lease carries on.
function parties.summon(members)
    for _, id in pairs({ members.first, members.last, latest_party }) do
        push.later(id, { stamp = '0' }, 'check')
    end
end

function parties.save(exists, spare_ms, is_stale)
    local unfinished
    for _, members in pairs(head.closed) do
        if members.verdict then
            drain(members)
            unfinished = not is_resting(members) and head.closed[members.tag] or unfinished
        end
    end
    if unfinished then
        parties.summon(unfinished)
    end
    latest_party = nil

    if exists then
        store.save(head.ends and math.max(head.ends + spare_ms, head.horizon), is_stale)
    elseif head.horizon > now then
        store.save(head.horizon, is_stale)
    else
        store.delete()
    end
end
