#!lua flags=allow-oom
-- Mutexes, semaphores and elections. pool.lua has the state machine; this file is its short cut.
--
-- A mutex that one holder has and nobody wants is a string that expires with its lease:
-- "format id token since pid host". The first request that finds it taken turns it into a pool.

--#include "lua/header.lua"

local pool, value_end, granted

for n = 2, #KEYS do
    local key, verb, id, lease = KEYS[n], ARGV[4 * n - 1], ARGV[4 * n], ARGV[4 * n + 1]
    local pooled = pool and pool.is_open(key)
    local answer

    if not pooled and (verb == 'release' or verb == 'renew') then
        -- Unlike GET, it does not fail on a hash.
        local value = call('MGET', key)[1]
        if value and string.find(value, '1 ' .. id .. ' ', 1, true) == 1 then
            answer = verb == 'release' and 'released' or 'held'
            if verb == 'release' then
                call('DEL', key)
            elseif lease ~= '0' then
                call('PEXPIRE', key, lease)
            end
        end
    end

    if not answer or ledger_changed or epoch ~= '0' then
        --#include "lua/open_ledger.lua"
    end

    if not pooled and verb == 'lock' then
        -- Tokens have to rise for each name only, so a run of free locks shares one.
        if not granted then
            local token = format('%d', next_token)
            next_token, ledger_changed = next_token + 1, true
            value_end = format(' %s %d %s', token, now, process)
            granted = 'granted ' .. token .. ' 1 1'
        end
        answer = call('SET', key, '1 ' .. id .. value_end, 'NX', 'PX', lease) and granted
    end

    if not answer then
        if not pool then
            -- luacheck: push ignore 4[23][12] (it has its own key, id and so on)
            --#include "lua/machine.lua"
            --#include "sync/lua/pool.lua"
            --#include "sync/lua/pool_verbs.lua"
            --#include "sync/lua/election.lua"
            -- luacheck: pop
            pool = machine
        end
        answer, granted = pool.answer(key, verb, id, lease, ARGV[4 * n + 2]), nil
    end
    answers[n] = answer
end

if pool then
    pool.finish()
end
--#include "lua/close_ledger.lua"
return answers
