#!lua flags=allow-oom
-- Barriers. arrivals.lua has the state machine; this file is its short cut, for a small barrier
-- whose parties come round after round, with no ids and no action.
--
-- Between generations the machine leaves the field "brief", which stands in for `head` until it
-- ends or a request needs more. An arrival then takes a seat, and stores in advance the verdict
-- that it will have if the generation passes. So the last to arrive has only to send the pushes.
-- The machine replaces the verdicts of those in seats before it does anything else.

--#include "lua/header.lua"
--#include "lua/open_ledger.lua"

--#include "sync/lua/brief_layout.lua"

local barrier

for n = 2, #KEYS do
    local key = KEYS[n]
    local verb, id, lease, json, answer
    verb, id, lease, json, next_request = unpack_struct(REQUEST, input, next_request)

    local fits = verb == 'meet' or verb == 'check' or verb == 'forget'
    local fields = verb == 'meet' and json ~= '' and cjson.decode(json) or {}
    local tidied = fields.tidies and client .. ':' .. fields.tidies or verb == 'forget' and id or ''
    local stored = fits and not barrier and redis.pcall('HMGET', key, 'brief', id, tidied)
    if stored and stored[1] then
        --#include "sync/lua/brief_verbs.lua"
    end

    if not answer then
        if not barrier then
            -- luacheck: push ignore 4[23][12] (it has its own key, id and so on)
            --#include "lua/machine.lua"
            --#include "sync/lua/arrivals.lua"
            -- luacheck: pop
            barrier = machine
        end
        answer = barrier.answer(key, verb, id, lease, json)
    end
    answers[n] = answer
end

if barrier then
    barrier.finish()
end
--#include "lua/close_ledger.lua"
return answers
