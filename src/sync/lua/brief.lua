-- Hands a barrier to the short cut in barrier.lua, which describes the brief, and takes it back.

local brief = {}

do
    -- Passing them, or taking them back, is one step.
    local MAX_PARTIES = 128
    -- Now and then the machine has to tidy up, and to extend the key's life.
    local LIFE_MS = 1000

    local function unseat(seat)
        local news, expires, on_leave, owner = unpack_struct(SEAT, seat)
        local id, its_stamp = string.match(news, '^(%S+) (%S+)')
        local party = { on_leave = on_leave ~= '' and on_leave or nil, process = owner }
        generations.count(id, party, expires - now)
        party.stamp = its_stamp
    end

    function brief.take_back()
        local packed = store.take_packed('brief')
        if not packed then
            return
        end
        local size, count, _, current, _, latest, records, horizon = unpack_struct(BRIEF, packed)
        local has_passed = current ~= head.generation
        head.fresh = not has_passed and head.fresh or nil
        head.generation, head.ends = current, math.max(head.ends, latest + head.ttl)
        head.records, head.horizon = records - count, records > 0 and horizon or 0

        for index = size - 1, has_passed and 0 or size - count, -1 do
            if index >= size - count then
                unseat(store.take_packed(char(SEAT_MARK, index)))
            else
                store.drop(char(SEAT_MARK, index))
            end
        end
    end

    -- Returns how long the key must outlast head.ends, for arrivals that the short cut counts.
    function brief.hand_over()
        if head.waiting.size > 0 or next(head.closed) or head.broken or head.once
            or head.parties > MAX_PARTIES then
            return 0
        end
        local good_until = math.min(now + LIFE_MS, head.ends)
        store.put('brief',
            pack(BRIEF, head.parties, 0, head.ttl, head.generation, good_until, 0, head.records,
                head.horizon))
        return now + LIFE_MS + head.ttl - head.ends
    end
end
