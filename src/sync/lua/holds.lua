#!lua flags=allow-oom
-- Mutexes and semaphores. pool.lua has the state machine; this file is its short cut.
--
-- A mutex that one holder has and nobody wants is a string that expires with its lease:
-- "format id token since pid host". The first request that finds it taken turns it into a pool.

--#include "lua/batch.lua"

-- Defining the pool's functions takes longer than a free lock does, so it waits until it is needed.
local function load_pool()
    --#include "lua/machine.lua"
    --#include "sync/lua/pool.lua"
    return machine
end

local pool, value_end, granted

local function answer_alone(key, verb, id, lease)
    if verb == 'lock' then
        -- Tokens have to rise for each name only, so a run of free locks shares one.
        if not granted then
            open_ledger()
            local token = format('%d', (take_tokens(1)))
            value_end = format(' %s %d %s', token, now, process)
            granted = 'granted ' .. token .. ' 1 1'
        end
        return call('SET', key, '1 ' .. id .. value_end, 'NX', 'PX', lease) and granted
    elseif verb ~= 'release' and verb ~= 'renew' then
        return nil
    end
    -- Unlike GET, it does not fail on a hash.
    local value = call('MGET', key)[1]
    if not value or string.find(value, '1 ' .. id .. ' ', 1, true) ~= 1 then
        return nil
    elseif verb == 'release' then
        call('DEL', key)
        return 'released'
    elseif lease ~= '0' then
        call('PEXPIRE', key, lease)
    end
    return 'held'
end

return run_batch(function(key, verb, id, lease, json)
    if not (pool and pool.is_open(key)) then
        local answer = answer_alone(key, verb, id, lease)
        if answer then
            return answer
        end
    end
    pool, granted = pool or load_pool(), nil
    return pool.answer(key, verb, id, lease, json)
end, function()
    if pool then
        pool.finish()
    end
end)
