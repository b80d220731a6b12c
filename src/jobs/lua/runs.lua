-- What jobs and onces share: at most one leased runner, and the clients that watch for changes.
--
-- head     runner     id, token, since, expires, process

--#include "lua/watchers.lua"

local runs = {}

function runs.is_runner(id)
    return head.runner and head.runner.id == id
end

function runs.runner_has_expired()
    return head.runner and head.runner.expires <= now
end

-- Also for a claim that is repeated. Its client cannot have started, and nobody else has, so even a
-- lease that has run out is good again. Returns "granted TOKEN SINCE PID HOST".
function runs.grant(id, lease)
    head.runner = head.runner or { id = id, token = take_tokens(1), since = now, process = process }
    head.runner.expires = now + lease
    return format('granted %d %d %s', head.runner.token, head.runner.since, process)
end

-- Answers: held | gone
function machine.verbs.renew(id, lease)
    if not runs.is_runner(id) or runs.runner_has_expired() then
        return 'gone'
    end
    head.runner.expires = now + lease
    return 'held'
end
