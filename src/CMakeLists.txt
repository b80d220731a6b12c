add_library(latchkey
  common/duration.cpp
  common/text.cpp
  redis/batch.cpp
  redis/cluster.cpp
  redis/connection.cpp
  redis/detour.cpp
  redis/failure.cpp
  redis/fields.cpp
  redis/greeting.cpp
  redis/keyspace.cpp
  redis/link.cpp
  redis/locator.cpp
  redis/loop.cpp
  redis/outbox.cpp
  redis/pipeline.cpp
  redis/poll.cpp
  redis/primary.cpp
  redis/protocol.cpp
  redis/router.cpp
  redis/sentinel.cpp
  redis/settings.cpp
  redis/socket.cpp
  redis/subscriber.cpp
  redis/tls.cpp
  redis/vitals.cpp
  engine/answer.cpp
  engine/call.cpp
  engine/callbacks.cpp
  engine/core.cpp
  engine/driver.cpp
  engine/engine.cpp
  engine/entry.cpp
  engine/hold.cpp
  engine/lease.cpp
  engine/object.cpp
  sync/attendance.cpp
  sync/barrier.cpp
  sync/client.cpp
  sync/latch.cpp
  sync/line.cpp
  sync/mutex.cpp
  sync/ownership.cpp
  sync/pool.cpp
  sync/semaphore.cpp
  sync/ticket.cpp)
add_library(latchkey::latchkey ALIAS latchkey)
target_compile_features(latchkey PUBLIC cxx_std_20)
target_include_directories(latchkey
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(latchkey PUBLIC Threads::Threads PRIVATE fmt::fmt hiredis::hiredis OpenSSL::SSL)

# Renamed and hidden, so that it cannot clash with a program's own copy of Asio.
find_path(asio_INCLUDE_DIR asio/io_context.hpp REQUIRED)
target_include_directories(latchkey SYSTEM PRIVATE ${asio_INCLUDE_DIR})
target_compile_definitions(latchkey PRIVATE
  asio=latchkey_asio ASIO_DISABLE_VISIBILITY ASIO_NO_DEPRECATED ASIO_DISABLE_CO_AWAIT)

include(${PROJECT_SOURCE_DIR}/cmake/EmbedLua.cmake)
latchkey_embed_lua(latchkey
  redis/rights.lua
  sync/lua/barrier.lua
  sync/lua/holds.lua
  sync/lua/latch.lua)

add_subdirectory(jobs)
add_subdirectory(testing)
