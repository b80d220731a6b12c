-- Runs requests on stored objects. A script fills in `machine`:
--
--   kinds        the set of kinds of object that it serves
--   on_open()    brings `head` up to `now`; `head.kind` is nil if the object is new
--   on_close()   calls store.save or store.delete
--   adopt(key, text)  optional: takes over a mutex that is stored as a string
--   verbs        functions of (id, lease in ms, fields) that return the answer
--
-- and then calls machine.answer for each request, with the ledger open, and machine.finish.

--#include "lua/store.lua"
--#include "lua/list.lua"
--#include "lua/push.lua"
--#include "lua/receipts.lua"

local machine = { verbs = {} }

-- Returns the first of up to `wanted` tokens, and how many there are. A range may run only a
-- millisecond ahead of the clock, which is all that is left of it if the data is lost.
local function take_tokens(wanted)
    local first = next_token
    local taken = math.max(1, math.min(wanted, now_us + 1000 - first))
    next_token, ledger_changed = first + taken, true
    return first, taken
end

do
    local open_key, refusal

    local function open(key, id)
        local found = store.open(key, id)
        local kind, version = head.kind, head.format
        if type(found) == 'string' then
            kind, version = 'mutex', tonumber(string.match(found, '^(%d+) %x+:%d+ '))
        end
        if not (found and version) then
            return 'foreign'
        elseif version ~= FORMAT then
            return 'format ' .. tostring(version)
        elseif kind and not machine.kinds[kind] then
            return 'kind ' .. kind
        elseif found ~= true then
            if slot_moving then
                error({ err = 'TRYAGAIN the slot is being moved' })
            end
            machine.adopt(key, found)
        end
        machine.on_open()
    end

    local function close()
        if open_key and not refusal then
            store.refresh()
            machine.on_close()
        end
    end

    -- An open object has changes that are not written yet.
    function machine.is_open(key)
        return key == open_key
    end

    local function run(key, verb, id, lease, fields)
        if key ~= open_key then
            close()
            store.refresh()
            open_key, refusal = key, open(key, id)
        end
        store.refresh()
        return refusal or machine.verbs[verb](id, tonumber(lease), fields)
    end

    function machine.answer(...)
        return receipts.answer(run, ...)
    end

    function machine.finish()
        close()
        receipts.finish()
        push.flush()
    end
end
