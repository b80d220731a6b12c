-- Hands a barrier to the short cut in barrier.lua, which describes the brief, and takes it back.

local brief = {}

do
    -- Each arrival copies the lines of those before it, and has a bit in one number.
    local MAX_PARTIES = 48
    -- Now and then the machine has to tidy up, and to extend the key's life.
    local LIFE_MS = 1000

    function brief.take_back()
        local packed, last = store.take_packed('brief'), store.take_packed('passed') or ''
        if not packed then
            return
        end
        local _, _, _, current, _, latest, owed, at = unpack_struct(BRIEF, packed)
        head.fresh = head.generation == current and head.fresh or nil
        head.generation, head.ends = current, math.max(head.ends, latest + head.ttl)

        local id, index, its_stamp, expires, on_leave, owner
        local in_last = 1
        while in_last <= #last do
            id, index, _, expires, _, _, in_last = unpack_struct(LINE, last, in_last)
            if math.floor(owed / 2 ^ index) % 2 == 1 then
                parties.add_settled(id, format('passed %d %d', current - 1, index), expires)
            end
        end
        while at <= #packed do
            id, _, its_stamp, expires, on_leave, owner, at = unpack_struct(LINE, packed, at)
            local party = { on_leave = on_leave ~= '' and on_leave or nil, process = owner }
            generations.count(id, party, expires - now)
            party.stamp = its_stamp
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
            pack(BRIEF, head.parties, 0, head.ttl, head.generation, good_until, 0, 0))
        return now + LIFE_MS + head.ttl - head.ends
    end
end
