#!lua flags=allow-oom
-- Mutexes, semaphores and elections. pool.lua has the state machine; this file is its short cut,
-- for a mutex that is stored as a string. A request that needs more turns that into a pool, and
-- plain.lua may turn it back.

--#include "lua/header.lua"
--#include "sync/lua/plain_layout.lua"

local MAX_TEXT, QUEUED = 2048, 'queued 750 1'

local find = string.find
local pool, granted, token, since

for n = 2, #KEYS do
    local key = KEYS[n]
    local verb, id, lease, json, answer, waiters_at
    verb, id, lease, json, next_request = unpack_struct(REQUEST, input, next_request)
    local plain = not (pool and pool.is_open(key))

    -- Unlike GET, it does not fail on a hash.
    local text = plain and (verb == 'release' or verb == 'renew') and call('MGET', key)[1]
    if text and find(text, '1 ' .. id .. ' ', 1, true) == 1 then
        waiters_at = verb == 'release' and find(text, '\n', 1, true)
        if verb == 'renew' then
            answer = (lease == '0' or call('PEXPIRE', key, lease)) and 'held'
        elseif not waiters_at then
            answer = call('DEL', key) and 'released'
        end
    end

    if not answer or ledger_changed or epoch ~= '0' then
        --#include "lua/open_ledger.lua"
    end

    -- Tokens have to rise for each name only, so a run of these grants shares one.
    if not granted and (waiters_at or plain and verb == 'lock') then
        token, since, next_token = format('%d', next_token), format(' %d ', now), next_token + 1
        granted = 'granted ' .. token .. ' 1 1'
    end

    if waiters_at then
        local _, line_end, heir, its_stamp, expires, owner = find(text, WAITER, waiters_at)
        local channel = ledger .. ':' .. string.sub(heir, 1, #client)
        -- As push.is_heard: a grant must not be the message that finds out who listens.
        if expires - now > LEAST_LEFT_MS and call('SPUBLISH', channel, '') > 0 then
            text = '1 ' .. heir .. ' ' .. token .. since .. owner .. string.sub(text, line_end + 1)
            call('SET', key, text, 'PXAT', expires)
            call('SPUBLISH', channel, heir .. ' ' .. its_stamp .. ' ' .. granted)
            answer, ledger_changed = 'released', true
        elseif slot_moving then
            -- It cannot become a pool now, so the waiters have to queue again.
            answer = call('DEL', key) and 'released'
        end
    elseif plain and verb == 'lock' then
        text = '1 ' .. id .. ' ' .. token .. since .. process
        if call('SET', key, text, 'NX', 'PX', lease) then
            answer, ledger_changed = granted, true
        else
            text = call('MGET', key)[1] or ''
            local _, _, holder, its_token = find(text, '^1 (%x+:%d+) (%d+) ')
            if holder == id then
                answer = call('PEXPIRE', key, lease) and 'granted ' .. its_token .. ' 1 1'
            elseif holder and json == '' and #text < MAX_TEXT and lease + 0 > LEAST_LEFT_MS
                and not find(text, id .. ' ', 1, true)
                and call('PEXPIRETIME', key) - now > LEAST_LEFT_MS then
                text = format('%s\n%s %s %d %s', text, id, stamp, now + lease, process)
                answer = call('SET', key, text, 'KEEPTTL') and QUEUED
            end
        end
    end

    if not answer then
        if not pool then
            -- luacheck: push ignore 4[23][12] (it has its own key, id and so on)
            --#include "lua/machine.lua"
            --#include "sync/lua/pool.lua"
            --#include "sync/lua/plain.lua"
            --#include "sync/lua/pool_verbs.lua"
            --#include "sync/lua/election.lua"
            -- luacheck: pop
            pool = machine
        end
        answer, granted = pool.answer(key, verb, id, lease, json), nil
    end
    answers[n] = answer
end

if pool then
    pool.finish()
end
--#include "lua/close_ledger.lua"
return answers
