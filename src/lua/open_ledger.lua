-- Reads the clock and the ledger.
-- It must come before anything that could do harm if this call was overtaken by its own repeat.
if not now then
    local time = call('TIME')
    now_us = time[1] * 1000000 + time[2]
    now = (now_us - now_us % 1000) / 1000
    local epoch_field = 'epoch:' .. client
    local stored = call('HMGET', ledger, 'token', epoch_field)
    -- Tokens follow the clock, so that they still rise after all data is lost.
    next_token = math.max(now_us, (stored[1] or 0) + 1)
    if stored[2] or epoch ~= '0' then
        local newest, own = stored[2] and cmsgpack.unpack(stored[2]).epoch or 0, tonumber(epoch)
        if own < newest then
            return { err = 'ERR the client has replaced this connection' }
        elseif own > newest then
            notes = { [epoch_field] = { epoch = own } }
        end
    end
end
