-- Messages to the client that owns an id. Each line is "id stamp answer", where the stamp is that
-- of the owner's last request, from which it counts its lease. The answer `check` asks it to look.

local push = {}

do
    local lines_by_channel, listeners = {}, {}

    local function channel_of(id)
        return ledger .. ':' .. string.match(id, '^[^:]+')
    end

    -- The message is empty, as it also reaches those who listen on a replica, who are not counted.
    function push.is_heard(id)
        local channel = channel_of(id)
        listeners[channel] = listeners[channel] or call('SPUBLISH', channel, '')
        return listeners[channel] > 0
    end

    -- All of one client's lines leave as one message.
    function push.later(id, record, answer)
        local channel = channel_of(id)
        local lines = lines_by_channel[channel] or {}
        lines[#lines + 1] = id .. ' ' .. record.stamp .. ' ' .. answer
        lines_by_channel[channel] = lines
    end

    function push.flush()
        for channel, lines in pairs(lines_by_channel) do
            call('SPUBLISH', channel, table.concat(lines, '\n'))
        end
    end
end
