target_sources(latchkey PRIVATE
  attendance.cpp
  barrier.cpp
  client.cpp
  election.cpp
  gathering.cpp
  latch.cpp
  latch_waiter.cpp
  line.cpp
  lockable.cpp
  lookout.cpp
  multi_lock.cpp
  mutex.cpp
  ownership.cpp
  pool.cpp
  semaphore.cpp
  shared_mutex.cpp
  ticket.cpp)
latchkey_embed_lua(latchkey lua/barrier.lua lua/fence.lua lua/holds.lua lua/latch.lua)
