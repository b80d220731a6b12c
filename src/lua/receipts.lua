-- Makes a request that is marked `recorded` take effect once: its answer is kept in the ledger, and
-- repeated when it is sent again. A script calls receipts.finish before it closes the ledger.

local receipts = {}

do
    local kept

    local function load()
        local packed = call('HMGET', ledger, 'receipts:' .. client)[1]
        local floor, wanted = tonumber(receipt_floor), {}
        for subject, answer in pairs(packed and cmsgpack.unpack(packed).answers or {}) do
            wanted[subject] = subject >= floor and answer or nil
        end
        return wanted
    end

    -- Passes the request to `run`, with its fields as a table, unless it has been answered before.
    function receipts.answer(run, key, verb, id, lease, json)
        local fields = json == '' and {} or cjson.decode(json)
        if not fields.recorded then
            return run(key, verb, id, lease, fields)
        end
        kept = kept or load()
        local subject = tonumber(string.sub(id, #client + 2))
        kept[subject] = kept[subject] or run(key, verb, id, lease, fields)
        return kept[subject]
    end

    function receipts.finish()
        if kept then
            notes = notes or {}
            notes['receipts:' .. client] = { answers = kept }
        end
    end
end
