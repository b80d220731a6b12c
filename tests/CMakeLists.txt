find_package(GTest REQUIRED)
include(GoogleTest)

# latchkey_add_tests(<executable> <source>...)
# Each test runs in a process of its own. Sources may include "support/..." and the headers in src/.
function(latchkey_add_tests name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE latchkey_test_support GTest::gtest_main)
  target_precompile_headers(${name} REUSE_FROM latchkey_test_support)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES TIMEOUT 120 LABELS ${name}
      ENVIRONMENT GLIBC_TUNABLES=glibc.pthread.stack_cache_size=1073741824) # see support/forked.cpp
endfunction()

add_subdirectory(support)
add_subdirectory(library)
add_subdirectory(jobs)
if(LATCHKEY_BUILD_CLI)
  add_subdirectory(cli)
endif()
