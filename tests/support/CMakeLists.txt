add_library(latchkey_test_support STATIC
  deployment.cpp forked.cpp process.cpp proxy.cpp redis.cpp stream.cpp)
target_include_directories(latchkey_test_support
  PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(latchkey_test_support
  PUBLIC latchkey::latchkey GTest::gtest
  PRIVATE hiredis::hiredis)
target_precompile_headers(latchkey_test_support
  PRIVATE <gtest/gtest.h> <chrono> <functional> <future> <optional> <thread>)
add_subdirectory(topology)
