-- Takes a mutex over from the short cut in holds.lua, and hands it back.

function machine.adopt(key, text)
    local holder, token, since, owner = string.match(text, '^%d+ (%S+) (%d+) (%d+) ([^\n]*)')
    start()
    head.kind, head.declared, head.horizon = 'mutex', 1, call('PEXPIRETIME', key)
    add_holder(holder, {
        weight = 1, expires = head.horizon, stamp = '0', process = owner,
        token = tonumber(token), span = 1, since = tonumber(since),
    })
    for id, its_stamp, expires, its_process in string.gmatch(text, WAITER) do
        enqueue(id, { weight = 1, expires = expires + 0, stamp = its_stamp, process = its_process })
        head.horizon = math.max(head.horizon, expires + 0)
    end
end

-- Returns whether the text could say all that there is to say.
function machine.store_as_text()
    local is_plain = head.kind == 'mutex' and head.used == 1 and head.fair == 0
        and head.queue.size <= 16 and not slot_moving
        and (head.loose == 0 or head.loose_until <= now)
    local hold = is_plain and store.get(head.holders.first)
    if not hold or hold.span > 1 or is_revoked(hold) or hold.expires - now <= LEAST_LEFT_MS then
        return false
    end
    local lines = {
        format('1 %s %d %d %s', head.holders.first, hold.token, hold.since, hold.process),
    }
    for id, waiter in list.each(head.queue) do
        if waiter.weight ~= 1 or waiter.span or waiter.deaf then
            return false
        end
        lines[#lines + 1] = format('%s %s %d %s', id, waiter.stamp, waiter.expires, waiter.process)
    end
    store.save_text(table.concat(lines, '\n'), hold.expires)
    return true
end
