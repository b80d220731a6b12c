-- How barrier.lua packs a brief.

-- Parties, how many have arrived, ttl, generation, when the brief ends, the last arrival's time,
-- and `records` and `horizon` as in parties.lua.
local BRIEF = '<BBdddddd'
-- The push that will tell the party that it has passed; its expiry, on_leave and process.
local SEAT = '<sdss'
-- A seat's field is this byte, '#', and then its index as a byte.
local SEAT_MARK = 35

local char, pack = string.char, struct.pack
