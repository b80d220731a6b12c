add_library(latchkey_test_support STATIC deployment.cpp forked.cpp process.cpp)
target_link_libraries(latchkey_test_support PUBLIC latchkey_topology GTest::gtest)
add_subdirectory(topology)
