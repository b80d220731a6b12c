#!lua flags=allow-oom
-- Makes every later token of an object higher than one that came from another ledger.
-- Fields: token. Answers: done

-- luacheck: push ignore 2[13]1 311 (it needs little of the frame)
--#include "lua/batch.lua"
-- luacheck: pop

return run_batch(function(_, _, _, _, json)
    next_token, ledger_changed = math.max(next_token, cjson.decode(json).token + 1), true
    return 'done'
end, function() end)
