#!lua flags=allow-oom
-- call_once: a job with a single tick, which stays open until an attempt succeeds.
--
-- head     done      when it succeeded;  ends: when that is forgotten, or nil for never
--          horizon   no runner or record expires later
--          succeeded the number of the watchers' change that was the last success
-- record   loose     this caller is owed the news of a success, even if that is forgotten first

--#include "lua/batch.lua"
--#include "lua/machine.lua"
--#include "jobs/lua/runs.lua"

local verbs = machine.verbs
machine.kinds = { once = true }

-- Long enough for a reply that was lost to be asked for again.
local RECEIPT_MS = 60000

function machine.on_open()
    if not head.kind then
        head.kind, head.watchers, head.horizon = 'once', { size = 0 }, 0
    elseif head.ends and head.ends <= now then
        head.done, head.ends = nil, nil
    end
end

local function is_owed_success(id)
    local record = store.get(id)
    return record and (record.loose or record.knows < (head.succeeded or 0))
end

local function owe_success(id, expires)
    watchers.remove(id)
    store.put(id, { loose = true, expires = expires })
    head.owed_until = math.max(head.owed_until or 0, expires)
    head.horizon = math.max(head.horizon, expires)
end

function machine.on_close()
    watchers.tell(function(id, watcher)
        if is_owed_success(id) then
            owe_success(id, watcher.expires)
        end
    end)
    head.horizon = math.max(head.horizon, head.runner and head.runner.expires or 0)
    if head.done then
        store.save(head.ends and math.max(head.ends, head.horizon))
    elseif head.runner or head.watchers.size > 0 or (head.owed_until or 0) > now then
        store.save(head.horizon)
    else
        store.delete()
    end
end

-- Asks, or asks again. Answers: a grant | done | busy RECHECK_MS
function verbs.claim(id, lease)
    if head.done or is_owed_success(id) then
        return 'done'
    elseif runs.is_runner(id) then
        return runs.grant(id, lease)
    elseif head.runner and not runs.runner_has_expired() then
        watchers.add(id, lease)
        head.horizon = math.max(head.horizon, now + lease)
        return format('busy %d', head.runner.expires - now)
    end
    watchers.remove(id)
    head.runner = nil
    return runs.grant(id, lease)
end

-- Ends a wait, or a claim that was not used. Answers: done
function verbs.give_back(id)
    watchers.remove(id)
    if runs.is_runner(id) then
        head.runner = nil
        watchers.notify()
    end
    return 'done'
end

-- Records a success and releases in one step. Fields: succeeded, keep. Answers: finished | gone
function verbs.finish(id, _, fields)
    if not runs.is_runner(id) then
        return is_owed_success(id) and 'finished' or 'gone'
    end
    head.runner = nil
    watchers.notify()
    if fields.succeeded then
        head.done, head.ends = now, fields.keep and now + fields.keep
        head.succeeded = head.watchers.changes
        owe_success(id, now + RECEIPT_MS)
    end
    return 'finished'
end

-- Answers: forgotten | unknown
function verbs.forget()
    local answer = head.done and 'forgotten' or 'unknown'
    head.done, head.ends = nil, nil
    return answer
end

return run_batch(machine.answer, machine.finish)
