-- Messages to the client that owns an id. Each line is "id stamp answer", where the stamp is that
-- of the owner's last request, from which it counts its lease. The answer `check` asks it to look.

local push = {}

do
    local lines_by_channel = {}

    local function channel_of(id)
        return ledger .. ':' .. string.match(id, '^[^:]+')
    end

    -- Returns whether anyone was listening.
    function push.now(id, record, answer)
        return call('SPUBLISH', channel_of(id), id .. ' ' .. record.stamp .. ' ' .. answer) > 0
    end

    function push.is_heard(id)
        return call('SPUBLISH', channel_of(id), '') > 0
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
