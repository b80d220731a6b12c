#!lua flags=no-writes,allow-stale
-- Finds the commands that the scripts need and the user lacks.
--
-- ARGV  the ledger, a key like an object's, and the client's channel
-- Returns the names of the denied commands, or an empty string.

local ledger, key, channel = ARGV[1], ARGV[2], ARGV[3]
local denied = {}
for _, command in ipairs({
    { 'EVALSHA', '0', '2', ledger, key }, { 'PING' }, { 'TIME' },
    { 'TYPE', key }, { 'MGET', key }, { 'SET', key, '', 'NX' }, { 'DEL', key },
    { 'PERSIST', key }, { 'PEXPIRE', key, '1' }, { 'PEXPIREAT', key, '1' }, { 'PEXPIRETIME', key },
    { 'HMGET', key, '' }, { 'HSET', key, '', '' }, { 'HDEL', key, '' }, { 'HRANDFIELD', key },
    { 'SPUBLISH', channel, '' }, { 'SSUBSCRIBE', channel },
}) do
    if not redis.acl_check_cmd(unpack(command)) then
        denied[#denied + 1] = command[1]
    end
end
return table.concat(denied, ', ')
