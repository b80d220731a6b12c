target_sources(latchkey PRIVATE
  attendance.cpp
  barrier.cpp
  client.cpp
  latch.cpp
  line.cpp
  mutex.cpp
  ownership.cpp
  pool.cpp
  semaphore.cpp
  ticket.cpp)
latchkey_embed_lua(latchkey lua/barrier.lua lua/holds.lua lua/latch.lua)
