-- The frame of a script that has no short cut: it ends with `return run_batch(...)`.

--#include "lua/header.lua"
--#include "lua/open_ledger.lua"

local function run_batch(answer, finish)
    for n = 2, #KEYS do
        local verb, id, lease, json
        verb, id, lease, json, next_request = unpack_struct(REQUEST, input, next_request)
        answers[n] = answer(KEYS[n], verb, id, lease, json)
    end
    finish()
    --#include "lua/close_ledger.lua"
    return answers
end
