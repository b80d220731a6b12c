target_sources(latchkey PRIVATE
  contender.cpp
  latch.cpp
  lock.cpp
  object.cpp
  semaphore.cpp)
latchkey_embed_lua(latchkey lua/redisson.lua)
