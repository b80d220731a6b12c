-- The calling convention of every script.
--
-- KEYS[1]    the ledger: the one key that is not an object's
-- KEYS[1+n]  the object of request n
-- ARGV[1]    the rest, as the server is slow over many arguments. Each text ends in a zero byte.
--            Client id, epoch, stamp, receipt floor, process; a byte each for `writes` and `tacit`
--            of redis/batch.hpp; then each request's verb, id, lease in ms, and JSON or ''
--
-- Returns the stamp, then one answer for each request: a word and its values with spaces between,
-- or an array that starts with such an answer. A lone answer may follow the stamp in one string.
--
-- Numbers go through format('%d'), since joining one to a string keeps only 14 digits.
--
-- The server defines a script's functions anew on each call, which takes longer than a free lock
-- does. So the fragments that the short cuts use are plain statements.

local call, format, unpack_struct = redis.call, string.format, struct.unpack
local ledger, input, REQUEST = KEYS[1], ARGV[1], 'ssss'
-- luacheck: ignore 211/tacit (only a barrier is sent tacit requests)
local client, epoch, stamp, receipt_floor, process, must_write, tacit, next_request =
    unpack_struct('sssssBB', input)
local answers = { stamp, false }

local FORMAT = 1
-- How long the server remembers what it needs to recognise a request that is sent again.
local MEMORY_MS = 600000

-- Set by open_ledger.lua: the server's clock in ms and in µs, and the lowest unused token.
local now, now_us, next_token = nil, nil, nil
-- For close_ledger.lua: whether to write the token, and the notes on this client to write.
local ledger_changed, notes = must_write == 1, nil

-- A cluster node that is giving this slot away refuses every command on a key that is absent, also
-- half-way through a script. So a call that might delete a key and then write it must not begin.
local slot_moving = string.byte(ledger, -1) == 125 and redis.pcall('TYPE', ledger .. ':absent').err
if slot_moving and #KEYS > 2 then
    return { err = 'TRYAGAIN the slot is being moved' }
end
