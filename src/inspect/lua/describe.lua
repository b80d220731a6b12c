#!lua flags=no-writes
-- Tells what an object is like, a page at a time.
--
-- Answers: missing | later, if the call has read enough | damaged | denied, without HSCAN |
-- a refusal | an array, with 0 for what is not set:
--   object NOW KIND STATE REACHED TOTAL GENERATION HOLDERS WAITERS DONE ENDS
-- and then any of:
--   holders|waiters ID TOKEN SINCE EXPIRES WEIGHT FLAGS PID HOST, a newline, and its id or value
--   ids ID
--   more holders|waiters|ids CURSOR
--   cause WORD [PID HOST]
--   job SINCE VERSION PAUSED RUNNING ENDED SCHEDULE
--   last_run, and a line as in jobs/lua/history.lua

-- luacheck: push ignore 2[13]1 311 (it needs little of the frame)
--#include "lua/header.lua"
--#include "lua/open_ledger.lua"
-- luacheck: pop
--#include "inspect/lua/objects.lua"
--#include "jobs/lua/history.lua"

-- Opening an object and listing packed records cost no reads, and so would not tire the call.
local MOST_RECORDS, RECORDS_PER_OBJECT = 256, 4
local key, records_seen = nil, 0

local function line_of(role, id, record)
    local arrived = head.kind == 'barrier' or head.phase and (record.due or 0) > head.phase
    local revoked = record.token and record.token < (head.revoked_below or 0)
    local flags = '-' .. (record.weight == 0 and 's' or '') .. (revoked and 'r' or '')
        .. (arrived and 'a' or '') .. (record.absent and 'b' or '')
    return format('%s %s %d %d %d %d %s %s\n', role, id,
        record.token or id == head.actor and head.token or 0, record.token and record.since or 0,
        record.expires, record.weight or 0, flags, record.process or '0 ')
        .. (record.name or record.value or '')
end

-- A cursor is two neighbours. If they have parted, the list is read again from its start.
local function resume(members, role, cursor)
    local before, id = string.match(cursor or '', '(%S+) (%S+)')
    local record = id and id ~= members.first and members.first and store.get(id)
    local in_place = record and record.prev == before and not (role == 'waiters' and record.token)
    return in_place and { first = id, last = members.last } or members
end

-- Returns how many there are, less those that it has found expired.
local function add_members(answer, role, members, fields)
    local count, shown, is_small = members.size, 0, objects.is_small(members)
    for id, record in list.each(resume(members, role, fields.cursor)) do
        records_seen = records_seen + 1
        if not objects.counts(record) then
            count = count - 1
        elseif fields.full or shown == 0 then
            answer[#answer + 1], shown = line_of(role, id, record), shown + 1
        end
        if not is_small and id ~= members.last
            and (store.is_tired() or shown > 0 and not fields.full) then
            answer[#answer + 1] = fields.full and format('more %s %s %s', role, id, record.next)
                or nil
            break
        end
    end
    return count
end

-- Ids are in no list. Returns whether the user may look for them.
local function add_ids(answer, cursor)
    local page = redis.pcall('HSCAN', key, cursor or '0', 'MATCH', 'id:*', 'COUNT', '128')
    if page.err then
        return false
    end
    for at = 1, #page[2], 2 do
        if store.get(page[2][at]).round == head.round then
            answer[#answer + 1] = 'ids ' .. string.sub(page[2][at], 4)
        end
    end
    answer[#answer + 1] = page[1] ~= '0' and 'more ids ' .. page[1] or nil
    return true
end

local function add_job(answer)
    answer[#answer + 1] = format('job %d %d %d %d %d ', head.since, head.version,
        head.paused and 1 or 0, head.run and 1 or 0, head.ended or 0) .. head.schedule
    local last_run = history.last_run()
    answer[#answer + 1] = last_run and 'last_run ' .. last_run
end

local function describe(fields)
    local view, answer, counts = objects.load(), { false }, { holders = 0, waiters = 0 }
    records_seen = records_seen + RECORDS_PER_OBJECT
    if not view then
        return 'missing'
    end
    local function wants(part)
        return (fields.only or part) == part
    end
    if view.runner and wants('holders') then
        answer[2], counts.holders = line_of('holders', view.runner.id, view.runner), 1
    end
    for role, count in pairs(counts) do
        counts[role] = wants(role) and count + add_members(answer, role, view[role], fields) or 0
    end
    local has_ids = head.kind == 'latch' and (view.reached or 0) > 0
    if has_ids and fields.full and wants('ids') and not add_ids(answer, fields.cursor) then
        return 'denied'
    elseif head.kind == 'job' then
        add_job(answer)
    end
    answer[#answer + 1] = view.cause and 'cause ' .. view.cause or nil
    answer[1] = format('object %d %s %s %d %d %d %d %d %d %d', now, head.kind, view.state,
        view.reached or 0, view.total or 0, view.generation or 0, counts.holders, counts.waiters,
        head.done or 0, view.state ~= 'awaited' and head.ends or 0)
    return answer
end

-- Fields: full; for a further page, only and cursor, from a line that starts with `more`.
function machine.verbs.describe(_, _, fields)
    local readable, answer = pcall(describe, fields)
    return readable and answer or 'damaged'
end

for n = 2, #KEYS do
    local verb, id, lease, json
    verb, id, lease, json, next_request = unpack_struct(REQUEST, input, next_request)
    key = KEYS[n]
    answers[n] = (store.is_tired() or records_seen >= MOST_RECORDS) and 'later'
        or machine.answer(key, verb, id, lease, json)
end
return answers
