-- Clients that want to hear when an object changes, and then look for themselves.
--
-- head     watchers   a list, in the order in which they last looked
-- record   expires, process

local watchers = {}

function watchers.remove(id)
    local watcher = store.get(id)
    if watcher then
        if not watcher.loose then
            list.remove(head.watchers, id, watcher)
        end
        store.drop(id)
    end
end

function watchers.remove_expired()
    for id, watcher in list.each(head.watchers) do
        if watcher.expires > now then
            break
        end
        watchers.remove(id)
    end
end

function watchers.add(id, span)
    watchers.remove(id)
    watchers.remove_expired()
    list.insert(head.watchers, id, { expires = now + span, process = process })
end

function watchers.notify()
    for id in list.each(head.watchers) do
        push.later(id, { stamp = '0' }, 'check')
    end
end
