-- Writes what has changed in the ledger, and returns a lone answer.
if ledger_changed then
    call('HSET', ledger, 'token', format('%d', next_token - 1))
end
if notes then
    for field, note in pairs(notes) do
        note.expires = now + MEMORY_MS
        -- Each newcomer clears out a few who have gone, which bounds the ledger.
        local added = call('HSET', ledger, field, cmsgpack.pack(note)) == 1
        local sample = added and call('HRANDFIELD', ledger, '8', 'WITHVALUES') or {}
        for i = 1, #sample, 2 do
            if sample[i] ~= 'token' and cmsgpack.unpack(sample[i + 1]).expires <= now then
                call('HDEL', ledger, sample[i])
            end
        end
    end
end
-- The server takes much longer over an array.
if #KEYS == 2 and type(answers[2]) == 'string' then
    return stamp .. ' ' .. answers[2]
end
