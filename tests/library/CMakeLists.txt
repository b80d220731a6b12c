latchkey_add_tests(library_tests
  test_server_test.cpp)
