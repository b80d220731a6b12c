-- Hands a barrier to the short cut in barrier.lua, which describes the brief, and takes it back.

local brief = {}

do
    -- Each arrival copies the lines of those before it.
    local MAX_PARTIES = 64
    -- Now and then the machine has to tidy up, and to extend the key's life.
    local LIFE_MS = 1000
    local LINE = '\n(%S+) (%d+) (%d+) (%d+) (%S+) ([^\n]*)'

    function brief.take_back()
        local packed = store.take_packed('brief')
        if not packed then
            return
        end
        local _, _, current, _, latest, _, waiting_lines, passed_lines = cmsgpack.unpack(packed)
        head.fresh = head.generation == current and head.fresh or nil
        head.generation, head.ends = current, math.max(head.ends, latest + head.ttl)
        for id, _, index, expires in string.gmatch(passed_lines, LINE) do
            local verdict = format('passed %d %s', current - 1, index)
            parties.add_settled(id, verdict, tonumber(expires))
        end
        for id, its_stamp, _, expires, on_leave, owner in string.gmatch(waiting_lines, LINE) do
            local party = { on_leave = on_leave ~= '-' and on_leave or nil, process = owner }
            generations.count(id, party, expires - now)
            party.stamp = its_stamp
        end
    end

    -- Returns how long the key must outlast head.ends, for arrivals that the short cut counts.
    function brief.hand_over()
        if head.waiting.size > 0 or head.broken or head.once or head.parties > MAX_PARTIES then
            return 0
        end
        local good_until = math.min(now + LIFE_MS, head.ends)
        store.put('brief',
            cmsgpack.pack(head.parties, head.ttl, head.generation, good_until, 0, 0, '', ''))
        return now + LIFE_MS + head.ttl - head.ends
    end
end
