-- How barrier.lua packs a brief.

-- Parties, how many have arrived, ttl, generation, when it ends, the last arrival's time, and a bit
-- for each index of the last generation whose verdict has not been forgotten.
local BRIEF = '<BBddddd'
-- Id, index, stamp, expiry, on_leave, "pid host".
local LINE = '<sBsdss'

local find, pack = string.find, struct.pack
