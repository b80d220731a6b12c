-- Runs requests on stored objects. A script fills in `machine`:
--
--   kinds        the set of kinds of object that it serves
--   on_open()    brings `head` up to `now`; `head.kind` is nil if the object is new
--   on_close()   calls store.save or store.delete
--   adopt(key, text)  optional: takes over a mutex that is stored as a string
--   verbs        functions of (id, lease in ms, fields) that return the answer
--
-- and gives machine.answer and machine.finish to run_batch.

--#include "lua/store.lua"
--#include "lua/list.lua"
--#include "lua/push.lua"

local machine = { verbs = {} }

do
    local open_key, refusal, receipts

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
            refuse_if_slot_is_moving()
            machine.adopt(key, found)
        end
        machine.on_open()
    end

    local function close()
        if open_key and not refusal then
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
            open_key, refusal = key, open(key, id)
        end
        return refusal or machine.verbs[verb](id, tonumber(lease), fields)
    end

    local function load_receipts()
        local packed = call('HMGET', ledger, 'receipts:' .. client)[1]
        local floor, wanted = tonumber(ARGV[4]), {}
        for subject, answer in pairs(packed and cmsgpack.unpack(packed).answers or {}) do
            wanted[subject] = subject >= floor and answer or nil
        end
        return wanted
    end

    function machine.answer(key, verb, id, lease, json)
        open_ledger()
        local fields = json == '' and {} or cjson.decode(json)
        if not fields.recorded then
            return run(key, verb, id, lease, fields)
        end
        receipts = receipts or load_receipts()
        local subject = tonumber(string.sub(id, #client + 2))
        receipts[subject] = receipts[subject] or run(key, verb, id, lease, fields)
        return receipts[subject]
    end

    function machine.finish()
        close()
        if receipts then
            remember_client('receipts:' .. client, { answers = receipts })
        end
        push.flush()
    end
end
