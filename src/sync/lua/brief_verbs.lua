-- Sets `answer` for a request that the short cut in barrier.lua can serve. `stored` has the brief,
-- and the records of `id` and `tidied` if there are any.

local size, count, ttl, generation, ends, last_arrival, records, horizon =
    unpack_struct(BRIEF, stored[1])
local earlier = stored[2] and cmsgpack.unpack(stored[2])
-- Seats are filled from the highest down, and those below are left from the last generation.
local is_seated = earlier and verb ~= 'forget' and (earlier.seat or 0) >= size - count
    and string.find(call('HMGET', key, char(SEAT_MARK, earlier.seat))[1] or '', id .. ' ', 1, true)
        == 1
local passing, expires = format('passed %d ', generation), now + lease

if stored[3] and string.find(stored[3], passing, 1, true) then
    answer = nil -- a party gives up its seat, which may break the barrier
elseif verb == 'forget' then
    records, answer = records - call('HDEL', key, id), 'done'
    call('HSET', key, 'brief',
        pack(BRIEF, size, count, ttl, generation, ends, last_arrival, records, horizon))
elseif earlier and not is_seated then
    answer = earlier.verdict
elseif verb == 'meet' and now < ends and (fields.parties or size) == size
    and expires <= now + ttl and not fields.late then
    local seat = earlier and earlier.seat or size - count - 1
    local verdict = format('%s%d', passing, seat)
    local record = cmsgpack.pack({
        verdict = verdict, seat = seat, loose = true, expires = math.max(expires, now + MEMORY_MS),
    })
    if not earlier then
        count, records = count + 1, records + 1
    end
    if stored[3] then
        records = records - call('HDEL', key, tidied)
    end
    if seat > 0 then
        ends, answer = math.min(ends, expires), 'waiting ' .. lease
    else
        count, generation, answer = 0, generation + 1, verdict
    end
    call('HSET', key, id, record, char(SEAT_MARK, seat),
        pack(SEAT, id .. ' ' .. stamp .. ' ' .. verdict, expires, fields.on_leave or '', process),
        'brief',
        pack(BRIEF, size, count, ttl, generation, ends, now, records, math.max(horizon, expires)))

    if seat == 0 and size + tacit > 1 then
        local seats = {}
        for told = size - 1, 1 - tacit, -1 do
            seats[size - told] = char(SEAT_MARK, told)
        end
        for _, packed in ipairs(call('HMGET', key, unpack(seats))) do
            call('SPUBLISH', ledger .. ':' .. string.sub(packed, 1, #client),
                (unpack_struct('s', packed)))
        end
    end
end
