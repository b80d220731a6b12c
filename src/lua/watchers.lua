-- Clients that want to hear when an object changes, and then look for themselves.
--
-- head     watchers   a list, in the order in which they last looked
-- list     changes    how many there have been; `untold` is the first that has yet to hear of one
-- record   expires, process; knows, the number of changes before it looked

local watchers = {}

function watchers.remove(id)
    local watcher = store.get(id)
    if watcher then
        if not watcher.loose then
            if id == head.watchers.untold then
                head.watchers.untold = id ~= head.watchers.last and watcher.next or nil
            end
            list.remove(head.watchers, id, watcher)
        end
        store.drop(id)
    end
end

function watchers.remove_expired()
    for id, watcher in list.each(head.watchers) do
        if watcher.expires > now or store.is_tired() then
            break
        end
        watchers.remove(id)
    end
end

function watchers.add(id, span)
    watchers.remove(id)
    watchers.remove_expired()
    list.insert(head.watchers, id,
        { expires = now + span, process = process, knows = head.watchers.changes or 0 })
end

function watchers.notify()
    head.watchers.changes = (head.watchers.changes or 0) + 1
    head.watchers.untold = head.watchers.first
end

-- Call it as the object closes. It tells a few hundred, whose looks carry it on to the rest, and
-- passes each to `on_told(id, watcher)`, if given.
function watchers.tell(on_told)
    local members = head.watchers
    while members.untold and not store.is_tired() do
        local id = members.untold
        local watcher = store.get(id)
        local is_news = watcher.knows < members.changes
        members.untold = is_news and id ~= members.last and watcher.next or nil
        if is_news then
            push.later(id, { stamp = '0' }, 'check')
        end
        if on_told then
            on_told(id, watcher)
        end
    end
    if members.untold then -- in case those are all dead
        push.later(members.last, { stamp = '0' }, 'check')
    end
end
