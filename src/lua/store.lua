-- An object is one hash of MessagePack records, so that it moves and expires as a whole. `head` is
-- the record that describes it. Records are read once, changed in place, and written on close.

local store = {}
local head

do
    local EXPIRY_SLACK_MS = 250
    local READS_PER_CALL, READS_PER_REQUEST = 256, 4
    local key, stored_as, records, changed
    local reads, most_reads = 0, READS_PER_CALL

    -- The server serves nobody else meanwhile, so work on a long list stops when this is true, and
    -- goes on in a later call.
    function store.is_tired()
        return reads >= most_reads
    end

    -- So that what comes late in a call still gets somewhere.
    function store.refresh()
        most_reads = math.max(READS_PER_CALL, reads + READS_PER_REQUEST)
    end

    -- Returns the text of a key that is a string, and false for what is not an object at all.
    function store.open(name, likely_field)
        key, stored_as, records, changed = name, call('TYPE', name).ok, {}, {}
        head = { format = FORMAT }
        if stored_as == 'string' then
            return call('MGET', key)[1]
        elseif stored_as ~= 'hash' then
            return stored_as == 'none'
        end
        local stored = call('HMGET', key, 'head', likely_field)
        local readable, record = pcall(cmsgpack.unpack, stored[1])
        if not (readable and type(record) == 'table' and record.format) then
            return false
        end
        head = record
        if head.format == FORMAT then
            records[likely_field] = stored[2] and cmsgpack.unpack(stored[2])
        end
        return true
    end

    function store.get(field)
        if records[field] == nil and stored_as == 'hash' then
            local packed = call('HMGET', key, field)[1]
            reads = reads + 1
            records[field] = packed and cmsgpack.unpack(packed)
        end
        return records[field] or nil
    end

    -- Removes a field that is not a record, and returns it as it was stored.
    function store.take_packed(field)
        local packed = stored_as == 'hash' and call('HMGET', key, field)[1]
        if packed then
            reads = reads + 1
            store.drop(field)
        end
        return packed
    end

    -- Also call it after changing a record in place. A string is stored as it is.
    function store.put(field, record)
        records[field], changed[field] = record, true
    end

    function store.drop(field)
        records[field], changed[field] = false, true
    end

    function store.delete()
        if stored_as ~= 'none' then
            call('DEL', key)
        end
    end

    function store.save_text(text, expires)
        call('SET', key, text, 'PXAT', format('%d', expires))
    end

    -- Records that are in no list are found by sampling, as the server finds expired keys.
    local function tidy(is_stale)
        local dropped = 0
        for _, field in ipairs(call('HRANDFIELD', key, '32')) do
            local record = field ~= 'head' and not changed[field] and store.get(field)
            local expired = record and record.loose and record.expires <= now
            if expired or record and is_stale and is_stale(record) then
                store.drop(field)
                dropped = dropped + 1
            end
        end
        head.tidy_at = dropped > 8 and now or now + 1000
    end

    local function call_in_parts(command, arguments)
        for first = 1, #arguments, 1000 do
            call(command, key, unpack(arguments, first, math.min(first + 999, #arguments)))
        end
    end

    -- The key lasts until about `expires`, or for ever if that is nil.
    function store.save(expires, is_stale)
        if stored_as ~= 'hash' then
            store.delete()
            head.tidy_at = now + 1000
        elseif head.tidy_at <= now then
            tidy(is_stale)
        end
        local old = head.key_expires
        if not (expires and old and expires <= old and old <= expires + 2 * EXPIRY_SLACK_MS) then
            head.key_expires = expires and expires + EXPIRY_SLACK_MS
        end

        local writes, drops = { 'head', cmsgpack.pack(head) }, {}
        for field in pairs(changed) do
            local record = records[field]
            if record then
                writes[#writes + 1] = field
                writes[#writes + 1] = type(record) == 'string' and record or cmsgpack.pack(record)
            else
                drops[#drops + 1] = field
            end
        end
        call_in_parts('HSET', writes)
        call_in_parts('HDEL', drops)

        if head.key_expires and head.key_expires ~= old then
            call('PEXPIREAT', key, format('%d', head.key_expires))
        elseif old and not head.key_expires then
            call('PERSIST', key)
        end
    end
end
