add_library(latchkey_test_support STATIC deployment.cpp forked.cpp process.cpp)
target_link_libraries(latchkey_test_support PUBLIC latchkey_topology GTest::gtest)
target_precompile_headers(latchkey_test_support
  PRIVATE <gtest/gtest.h> <chrono> <functional> <future> <optional> <thread>)
add_subdirectory(topology)
