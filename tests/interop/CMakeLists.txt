# Not for ctest, as it needs Java: `./dev interop` builds and runs it.
add_executable(interop_tests EXCLUDE_FROM_ALL interop_test.cpp)
target_link_libraries(interop_tests PRIVATE latchkey_test_support test_cases)
