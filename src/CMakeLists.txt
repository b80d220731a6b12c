add_library(latchkey STATIC
  common/duration.cpp
  common/sleep.cpp
  common/text.cpp
  redis/batch.cpp
  redis/cluster.cpp
  redis/connection.cpp
  redis/detour.cpp
  redis/dormitory.cpp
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
  redis/quorum.cpp
  redis/router.cpp
  redis/sentinel.cpp
  redis/settings.cpp
  redis/socket.cpp
  redis/subscriber.cpp
  redis/tls.cpp
  redis/topics.cpp
  redis/url.cpp
  redis/vitals.cpp
  redis/witnesses.cpp
  engine/answer.cpp
  engine/call.cpp
  engine/callbacks.cpp
  engine/core.cpp
  engine/driver.cpp
  engine/engine.cpp
  engine/entry.cpp
  engine/flight.cpp
  engine/herald.cpp
  engine/hold.cpp
  engine/joint_hold.cpp
  engine/lease.cpp
  engine/object.cpp
  engine/stopwatch.cpp)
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
latchkey_embed_lua(latchkey redis/rights.lua)

add_subdirectory(sync)
add_subdirectory(phaser)
add_subdirectory(jobs)
add_subdirectory(redisson)
add_subdirectory(inspect)
add_subdirectory(testing)

# A unity build compiles each directory as one unit, so that a change costs only its own.
set_target_properties(latchkey PROPERTIES UNITY_BUILD_MODE GROUP)
get_target_property(sources latchkey SOURCES)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH directory)
  cmake_path(GET directory FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
