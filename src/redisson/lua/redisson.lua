#!lua flags=allow-oom
-- Redisson's lock, semaphore and latch, as docs/redisson.md lays them out.
--
-- Fields of every request: `type`, which its key must have if it exists; `channel`; and `apart` if
-- a cluster would have the two in different slots.
-- Refusals: type TYPE | not_a_number | apart | denied COMMAND

-- luacheck: ignore FORMAT now_us (the shared fragments define them)
--#include "lua/batch.lua"
--#include "lua/receipts.lua"

local clustered = string.sub(ledger, -1) == '}'
local sharded = clustered and 'S' or ''
local longest_lease = 0
local verbs = {}

-- The request that is being answered. `stored` is the lock's owner or the counter's digits.
local key, id, lease, fields, stored

-- Returns how many clients listen.
local function publish(message)
    return call(sharded .. 'PUBLISH', fields.channel, format('%d', message))
end

-- Redisson compares only its own owners' names, so ours can say who holds it and with what token.
local function own_token()
    local owner, token = string.match(stored or '', '^(%S+) (%d+) ')
    return owner == id and token
end

-- Answers: granted TOKEN | busy MS_LEFT
function verbs.lock()
    local token = own_token()
    if not stored then
        token, next_token, ledger_changed = format('%d', next_token), next_token + 1, true
        call('HSET', key, format('%s %s %d %s', id, token, now, process), '1')
    elseif not token then
        local ends = call('PEXPIRETIME', key)
        return format('busy %d', ends < 0 and lease or ends - now)
    end
    call('PEXPIRE', key, lease)
    return 'granted ' .. token
end

-- A lease of 0 only looks. Answers: held | gone
function verbs.renew()
    if not own_token() then
        return 'gone'
    elseif lease ~= '0' then
        call('PEXPIRE', key, lease)
    end
    return 'held'
end

-- Answers: released LISTENERS | gone
function verbs.unlock()
    if not own_token() then
        return 'gone'
    end
    call('DEL', key)
    return format('released %d', publish(0))
end

-- Answers: found OWNER_OR_NUMBER | missing
function verbs.read()
    return stored and 'found ' .. stored or 'missing'
end

-- Fields: message, if there is one to publish. Answers: done | missing
function verbs.remove()
    if not stored then
        return 'missing'
    end
    call('DEL', key)
    if fields.message then
        publish(fields.message)
    end
    return 'done'
end

-- Fields: number, message, ttl. Answers: done | exists
function verbs.create()
    if stored then
        return 'exists'
    end
    call('SET', key, format('%d', fields.number))
    if fields.ttl then
        call('PEXPIRE', key, format('%d', fields.ttl))
    end
    publish(fields.message)
    return 'done'
end

-- Fields: number. Answers: taken PERMITS_LEFT | busy
function verbs.take()
    if fields.number == 0 then
        return 'taken 0'
    elseif not stored or tonumber(stored) < fields.number then
        return 'busy'
    end
    return format('taken %d', call('INCRBY', key, format('%d', -fields.number)))
end

-- Java wakes as many waiters as the message says, and throws at a negative one.
-- Fields: number. Answers: done
function verbs.add()
    publish(math.max(0, call('INCRBY', key, format('%d', fields.number))))
    return 'done'
end

-- Answers: as `read`
function verbs.drain()
    if stored then
        call('SET', key, '0', 'KEEPTTL')
    end
    return verbs.read()
end

-- Answers: done
function verbs.count_down()
    if stored and tonumber(stored) > 1 then
        call('INCRBY', key, '-1')
    elseif stored then
        call('DEL', key)
        publish(0)
    end
    return 'done'
end

-- A script that is denied a command half-way keeps its earlier writes. The rights that native
-- objects need too were checked when the client connected.
local function find_denied()
    for _, command in ipairs({
        { sharded .. 'PUBLISH', fields.channel, '' },
        { sharded .. 'SUBSCRIBE', fields.channel },
        { sharded .. 'UNSUBSCRIBE', fields.channel },
        fields.type == 'string' and { 'INCRBY', key, '1' } or nil,
    }) do
        if not redis.acl_check_cmd(unpack(command)) then
            return 'denied ' .. command[1]
        end
    end
end

local function run(its_key, verb, its_id, its_lease, its_fields)
    key, id, lease, fields, stored = its_key, its_id, its_lease, its_fields, nil
    longest_lease = math.max(longest_lease, tonumber(lease))
    local found = call('TYPE', key).ok
    if clustered and fields.apart then
        return 'apart'
    elseif found ~= 'none' and found ~= fields.type then
        return 'type ' .. found
    elseif found == 'hash' then
        -- A lock has one field, its owner's, and counts that owner's entries.
        local sample = call('HRANDFIELD', key, '2', 'WITHVALUES')
        stored = sample[1]
        if #sample > 2 or not string.find(sample[2], '^%d+$')
            or not string.find(stored .. ' ', '^[%x-]+:%d+ ') then
            return 'type hash of other data'
        end
    elseif found == 'string' then
        stored = call('MGET', key)[1]
        if stored ~= '0' and (#stored > 19 or not string.find(stored, '^%-?[1-9]%d*$')) then
            return 'not_a_number'
        end
    end
    return find_denied() or verbs[verb]()
end

local result = run_batch(function(...) return receipts.answer(run, ...) end, receipts.finish)

-- In a cluster this ledger serves only Redisson's objects in one slot, so it need not stay. It must
-- outlast their holds: while a slot is moved, a script runs only if all its keys exist.
if clustered then
    local ends, needed = call('PEXPIRETIME', ledger), now + MEMORY_MS + longest_lease
    if ends ~= -2 and ends < needed then
        call('PEXPIREAT', ledger, format('%d', needed + MEMORY_MS))
    end
end
return result
