#!lua flags=allow-oom
-- Barriers. arrivals.lua has the state machine; this file is its short cut, for a small barrier
-- whose parties come round after round, with no ids and no action.
--
-- Between generations the machine leaves the field "brief", which stands in for `head` until it
-- ends or a request needs more. The machine then turns its lines back into records.
--
-- "brief"   a BRIEF, then a LINE for each party that waits
-- "passed"  the LINEs of the last generation

--#include "lua/header.lua"
--#include "lua/open_ledger.lua"

--#include "sync/lua/brief_layout.lua"

local barrier, brief_key, changed, filled
local size, count, ttl, generation, ends, last_arrival, unread, waiting, passed

for n = 2, #KEYS do
    local key = KEYS[n]
    local verb, id, lease, json
    verb, id, lease, json, next_request = unpack_struct(REQUEST, input, next_request)
    local fits = verb == 'meet' or verb == 'forget' or verb == 'check'
    local answer

    if fits and key ~= brief_key and not barrier then
        local stored = redis.pcall('HMGET', key, 'brief', 'passed')
        if stored[1] then
            local lines
            size, count, ttl, generation, ends, last_arrival, unread, lines =
                unpack_struct(BRIEF, stored[1])
            waiting, passed = string.sub(stored[1], lines), stored[2] or ''
            brief_key = now < ends and key
        end
    end
    fits = fits and key == brief_key

    local fields = fits and verb == 'meet' and json ~= '' and cjson.decode(json) or {}
    -- As it starts a line, with the zero that ends it.
    local tidied = verb == 'forget' and id .. '\0'
        or fields.tidies and client .. ':' .. fields.tidies .. '\0'
    if fits and tidied then
        local _, before_index = find(passed, tidied, 1, true)
        if before_index then
            local bit = 2 ^ string.byte(passed, before_index + 1)
            unread, changed = unread % (bit + bit) >= bit and unread - bit or unread, true
        elseif find(waiting, tidied, 1, true) then
            fits = false
        else
            call('HDEL', key, string.sub(tidied, 1, -2))
        end
    end

    if fits and verb == 'forget' then
        answer = 'done'
    elseif fits and verb == 'check' then
        local _, before_index = find(passed, id .. '\0', 1, true)
        answer = before_index
            and format('passed %d %d', generation - 1, string.byte(passed, before_index + 1))
    elseif fits then
        local index, expires = size - count - 1, now + lease
        -- Only a client that has lost a connection can be repeating itself.
        local repeated = epoch ~= '0'
            and (find(waiting .. passed, id .. '\0', 1, true) or call('HMGET', key, id)[1])
        if not repeated and (fields.parties or size) == size and expires <= now + ttl
            and (index > 0 or unread == 0) then
            waiting = waiting
                .. pack(LINE, id, index, stamp, expires, fields.on_leave or '', process)
            if index > 0 then
                count, ends = count + 1, expires < ends and expires or ends
                answer = 'waiting ' .. lease
            else
                local verdict, at = format(' passed %d ', generation), 1
                for _ = 1, count do
                    local party, place, its_stamp, _, _, _, following =
                        unpack_struct(LINE, waiting, at)
                    call('SPUBLISH', ledger .. ':' .. string.sub(party, 1, #client),
                        party .. ' ' .. its_stamp .. verdict .. format('%d', place))
                    at = following
                end
                generation, count, unread = generation + 1, 0, 2 ^ size - 1
                waiting, passed, filled = '', waiting, true
                answer = string.sub(verdict, 2) .. '0'
            end
            last_arrival, changed = now, true
        end
    end

    if changed and (not answer or KEYS[n + 1] ~= key) then
        local brief = pack(BRIEF, size, count, ttl, generation, ends, last_arrival, unread)
        if filled then
            call('HSET', brief_key, 'brief', brief .. waiting, 'passed', passed)
        else
            call('HSET', brief_key, 'brief', brief .. waiting)
        end
        changed, filled = false, false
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
