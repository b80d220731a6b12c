#!lua flags=allow-oom
-- Finds the commands that the scripts need and the user lacks. As it is not flagged no-writes, a
-- server that takes no writes refuses it too.
--
-- KEYS[1]  the ledger
-- ARGV[1]  a key like an object's
-- ARGV[2]  the client's channel
-- Returns the names of the denied commands, or an empty string.

local key, channel = ARGV[1], ARGV[2]
local denied = {}
for _, command in ipairs({
    { 'EVALSHA', '0', '1', key }, { 'TIME' }, { 'TYPE', key }, { 'MGET', key },
    { 'SET', key, '', 'NX' }, { 'DEL', key }, { 'PERSIST', key }, { 'PEXPIRE', key, '1' },
    { 'PEXPIREAT', key, '1' }, { 'PEXPIRETIME', key }, { 'HMGET', key, '' }, { 'HSET', key, '', '' },
    { 'HDEL', key, '' }, { 'HRANDFIELD', key }, { 'SPUBLISH', channel, '' },
    { 'SSUBSCRIBE', channel },
}) do
    if not redis.acl_check_cmd(unpack(command)) then
        denied[#denied + 1] = command[1]
    end
end
return table.concat(denied, ', ')
