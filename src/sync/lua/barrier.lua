#!lua flags=allow-oom
-- Barriers. arrivals.lua has the state machine; this file is its short cut, for a small barrier
-- whose parties come round after round, with no ids and no action.
--
-- Between generations the machine leaves the field "brief", which stands in for `head` until it
-- ends or a request needs more. The machine then turns its lines back into records. It is a run of
-- MessagePack values:
--
--   parties, ttl, generation, when it ends, the last arrival's time, how many have arrived,
--   the lines of those who wait, the lines of the last generation that have not been forgotten
--
-- A line is "\nID STAMP INDEX EXPIRES ON_LEAVE PID HOST".

--#include "lua/header.lua"
--#include "lua/open_ledger.lua"

local find, sub = string.find, string.sub
local barrier, brief_key, changed
local size, ttl, generation, ends, last_arrival, count, waiting, passed

for n = 2, #KEYS do
    local key, verb, id = KEYS[n], ARGV[4 * n - 1], ARGV[4 * n]
    local lease, json = ARGV[4 * n + 1], ARGV[4 * n + 2]
    local answer

    if key ~= brief_key and not barrier and (verb == 'meet' or verb == 'forget') then
        local brief = redis.pcall('HMGET', key, 'brief')[1]
        if brief then
            size, ttl, generation, ends, last_arrival, count, waiting, passed =
                cmsgpack.unpack(brief)
            brief_key = now < ends and key
        end
    end

    local line_start = '\n' .. id .. ' '
    if key == brief_key and not find(waiting, line_start, 1, true) then
        local at = find(passed, line_start, 1, true)
        if verb == 'forget' then
            if at then
                local following = find(passed, '\n', at + 1, true)
                passed = sub(passed, 1, at - 1) .. (following and sub(passed, following) or '')
                changed = true
            else
                call('HDEL', key, id)
            end
            answer = 'done'
        elseif verb == 'meet' and not at then
            local fields = json == '' and {} or cjson.decode(json)
            local index, expires = size - count - 1, now + lease
            -- Only a client that has lost a connection can be repeating itself.
            local repeated = epoch ~= '0' and call('HMGET', key, id)[1]
            local fits = (fields.parties or size) == size and expires <= now + ttl
            if fits and not repeated and (index > 0 or passed == '') then
                local line = format(
                    '%s%s %d %d %s %s', line_start, stamp, index, expires, fields.on_leave or '-',
                    process
                )
                if index > 0 then
                    count, waiting, ends = count + 1, waiting .. line, math.min(ends, expires)
                    answer = 'waiting ' .. lease
                else
                    local verdict = format(' passed %d ', generation)
                    for party, owner, place in string.gmatch(waiting, '\n((%x+):%d+ %d+) (%d+)') do
                        call('SPUBLISH', ledger .. ':' .. owner, party .. verdict .. place)
                    end
                    generation, count, waiting, passed = generation + 1, 0, '', waiting .. line
                    answer = sub(verdict, 2) .. '0'
                end
                last_arrival, changed = now, true
            end
        end
    end

    if changed and (not answer or KEYS[n + 1] ~= key) then
        call('HSET', brief_key, 'brief',
            cmsgpack.pack(size, ttl, generation, ends, last_arrival, count, waiting, passed))
        changed = false
    end

    if not answer then
        if not barrier then
            -- luacheck: push ignore 4[23][12] (it has its own key, id and so on)
            --#include "lua/machine.lua"
            --#include "sync/lua/arrivals.lua"
            -- luacheck: pop
            barrier = machine
        end
        answer, brief_key = barrier.answer(key, verb, id, lease, json), nil
    elseif KEYS[n + 1] ~= key then
        brief_key = nil
    end
    answers[n] = answer
end

if barrier then
    barrier.finish()
end
--#include "lua/close_ledger.lua"
return answers
