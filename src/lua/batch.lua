-- The frame of a script that has no short cut: it ends with `return run_batch(...)`.

--#include "lua/header.lua"
--#include "lua/open_ledger.lua"

local function run_batch(answer, finish)
    for n = 2, #KEYS do
        local at = 4 * n - 1
        answers[n] = answer(KEYS[n], ARGV[at], ARGV[at + 1], ARGV[at + 2], ARGV[at + 3])
    end
    finish()
    --#include "lua/close_ledger.lua"
    return answers
end
