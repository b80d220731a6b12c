latchkey_add_tests(observer_tests observer_test.cpp)
target_link_libraries(observer_tests PRIVATE test_fixture)
latchkey_run_on_topologies(observer_tests 1 "*Reconnect*")
