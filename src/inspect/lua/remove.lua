#!lua flags=allow-oom
-- Removes an object that nobody uses. Tokens live in the ledger, and so go on rising.
--
-- Fields: settling, how long after its last tick a job must stay.
-- Answers: removed | missing | in_use | settling WAIT_MS | a refusal

--#include "lua/batch.lua"
--#include "inspect/lua/objects.lua"

-- A replica that stops does not say so, but it stops listening.
local function has_replica()
    for id, watcher in list.each(head.watchers) do
        if store.is_tired() or watcher.expires > now and push.is_heard(id) then
            return true
        end
    end
    return false
end

local function is_in_use(view)
    if view.runner or objects.is_anyone_alive(view.holders)
        or objects.is_anyone_alive(view.waiters) then
        return true
    elseif head.kind == 'job' then
        return has_replica()
    end
    return head.watchers and objects.is_anyone_alive(head.watchers)
end

-- Until then a party may still ask for its verdict, or a caller of a once for its success.
local function owed_until()
    return head.waiting and head.horizon or head.owed_until or 0
end

function machine.verbs.remove(_, _, fields)
    if head.kind == 'damaged' then
        return 'foreign'
    end
    local view = objects.load()
    if not view then
        return 'missing'
    elseif is_in_use(view) then
        return 'in_use'
    elseif head.kind == 'job' and (head.run or head.ended)
        and now < head.cursor + fields.settling then
        return format('settling %d', head.cursor + fields.settling - now)
    elseif owed_until() > now then
        -- To its own machine it has expired, which keeps what is owed.
        head.ends = now
        store.save(owed_until())
    else
        store.delete()
        head.kind = nil
    end
    return 'removed'
end

return run_batch(machine.answer, receipts.finish)
