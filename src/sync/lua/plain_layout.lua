-- A mutex with one holder and at most a few plain waiters is a string, which expires with the
-- holder's lease:
--
--   FORMAT ID TOKEN SINCE PROCESS     the holder
--   ID STAMP EXPIRES PROCESS          a line for each waiter

local WAITER = '\n(%S+) (%d+) (%d+) ([^\n]*)'

-- Waiters would lose their places if it expired, so it has them only while the holder has this long
-- left. Before then they ask again, which makes it a pool.
local LEAST_LEFT_MS = 2000
