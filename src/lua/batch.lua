-- The calling convention of every script, and the ledger: the one key that is not an object's. It
-- holds the last token, and what the server must remember of clients for a while.
--
-- KEYS[1]    the ledger
-- KEYS[1+n]  the object of request n
-- ARGV[1..6] client id, epoch, stamp, receipt floor, "pid host", and 1 to write in any case
--            (see redis/batch.hpp)
-- then, for each request: verb, id, lease in ms, and its fields as JSON or ''
--
-- Returns the stamp, then one answer for each request: a word and its values with spaces between,
-- or an array that starts with such an answer.
--
-- Numbers go through format('%d'), since joining one to a string keeps only 14 digits.

local call, format = redis.call, string.format
local ledger, client, epoch, stamp, process = KEYS[1], ARGV[1], ARGV[2], ARGV[3], ARGV[5]

local FORMAT = 1
local CLIENT_MEMORY_MS = 600000

-- Set by open_ledger: the server's clock in ms and in µs.
local now, now_us
local last_token, tokens_taken

local function remember_client(field, record)
    record.expires = now + CLIENT_MEMORY_MS
    if call('HSET', ledger, field, cmsgpack.pack(record)) == 0 then
        return
    end
    -- Each newcomer clears out a few who have gone, which bounds the ledger.
    local sample = call('HRANDFIELD', ledger, '8', 'WITHVALUES')
    for i = 1, #sample, 2 do
        if sample[i] ~= 'token' and cmsgpack.unpack(sample[i + 1]).expires <= now then
            call('HDEL', ledger, sample[i])
        end
    end
end

-- Call it before anything that could do harm if this call had been overtaken by its own repeat.
local function open_ledger()
    if now then
        return
    end
    local time = call('TIME')
    now_us = time[1] * 1000000 + time[2]
    now = (now_us - now_us % 1000) / 1000
    local field = 'epoch:' .. client
    local stored = call('HMGET', ledger, 'token', field)
    last_token = tonumber(stored[1]) or 0
    if stored[2] or epoch ~= '0' then
        local newest, own = stored[2] and cmsgpack.unpack(stored[2]).epoch or 0, tonumber(epoch)
        if own < newest then
            error('the client has replaced this connection')
        elseif own > newest then
            remember_client(field, { epoch = own })
        end
    end
end

-- Returns the first of up to `wanted` tokens, and how many there are. Tokens follow the clock, so
-- that they still rise after all data is lost; a range may run only a millisecond ahead of it.
local function take_tokens(wanted)
    local first = last_token < now_us and now_us or last_token + 1
    local count = wanted > 1 and math.max(1, math.min(wanted, now_us + 1000 - first)) or 1
    last_token, tokens_taken = first + count - 1, true
    return first, count
end

-- A cluster node that is giving this slot away refuses every command on a key that is absent, also
-- half-way through a script. So a call that might delete a key and then write it stops before it.
local function refuse_if_slot_is_moving()
    if string.sub(ledger, -1) == '}' and redis.pcall('TYPE', ledger .. ':absent').err then
        error({ err = 'TRYAGAIN the slot is being moved' })
    end
end

local function run_batch(answer, finish)
    if #KEYS > 2 then
        refuse_if_slot_is_moving()
    end
    local must_write = ARGV[6] == '1'
    if must_write or epoch ~= '0' then
        open_ledger()
    end
    local answers = { stamp }
    for n = 2, #KEYS do
        local at = 4 * n - 1
        answers[n] = answer(KEYS[n], ARGV[at], ARGV[at + 1], ARGV[at + 2], ARGV[at + 3])
    end
    finish()
    if tokens_taken or must_write then
        call('HSET', ledger, 'token', format('%d', last_token))
    end
    return answers
end
