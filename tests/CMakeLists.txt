find_package(GTest REQUIRED)
include(GoogleTest)
find_library(FAKETIME_LIBRARY NAMES libfaketimeMT.so.1 PATH_SUFFIXES faketime REQUIRED)

add_library(test_cases INTERFACE)
target_link_libraries(test_cases INTERFACE GTest::gtest_main)
target_compile_options(test_cases INTERFACE -O0) # optimising them takes longer than it saves

function(discover_tests name filter)
  gtest_discover_tests(${name} TEST_FILTER ${filter}
    DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES TIMEOUT 180 LABELS ${name} ${ARGN}
      ENVIRONMENT GLIBC_TUNABLES=glibc.pthread.stack_cache_size=1073741824) # see support/forked.cpp
endfunction()

# latchkey_add_tests(<executable> <source>... [ALONE <gtest filter>])
# Each test runs in a process of its own. Sources may include "support/..." and the headers in src/.
# ALONE is for tests whose load does not ease when they fall behind: nothing runs beside them.
function(latchkey_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" ALONE "")
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE latchkey_test_support test_cases)
  discover_tests(${name} "*-${arg_ALONE}")
  if(arg_ALONE)
    discover_tests(${name} ${arg_ALONE} RUN_SERIAL TRUE)
  endif()
endfunction()

# latchkey_run_on_topologies(<executable> <shards> <gtest filter>)
# Runs tests that use `Deployment` again on each topology, as <executable>.<topology>.<shard>.
function(latchkey_run_on_topologies name shards filter)
  foreach(topology replicated sentinel cluster tls)
    foreach(shard RANGE 1 ${shards})
      math(EXPR index "${shard} - 1")
      set(test ${name}.${topology}.${shard})
      add_test(NAME ${test} COMMAND ${name} --gtest_brief=1 --gtest_filter=${filter})
      # Sentinels and cluster nodes stop for each fsync, which on a busy disk takes seconds.
      set(environment LATCHKEY_TEST_TOPOLOGY=${topology} TMPDIR=/dev/shm
        GTEST_TOTAL_SHARDS=${shards} GTEST_SHARD_INDEX=${index})
      set_tests_properties(${test} PROPERTIES
        TIMEOUT 300 COST 100 LABELS on_${topology} ENVIRONMENT "${environment}")
    endforeach()
  endforeach()
endfunction()

add_subdirectory(support)
add_subdirectory(library)
add_subdirectory(family)
add_subdirectory(phaser)
add_subdirectory(async)
add_subdirectory(redisson)
add_subdirectory(interop)
add_subdirectory(jobs)
add_subdirectory(inspect)
add_subdirectory(observer)
add_subdirectory(topology)
add_subdirectory(torture)
add_subdirectory(fuzz)
if(LATCHKEY_BUILD_CLI)
  add_subdirectory(cli)
endif()
