latchkey_add_tests(family_tests election_test.cpp multi_lock_test.cpp shared_mutex_test.cpp)
target_link_libraries(family_tests PRIVATE test_fixture)
latchkey_run_on_topologies(family_tests 1 "*")
