find_package(nlohmann_json REQUIRED)
add_executable(latchkey_bench
  delay.cpp
  forked_crew.cpp
  main.cpp
  measure.cpp
  options.cpp
  testbed.cpp
  tournament.cpp
  worker.cpp
  drivers/baseline.cpp
  drivers/latchkey.cpp
  drivers/unguarded.cpp
  peers/journal.cpp
  peers/peer.cpp
  probes/command_line.cpp
  probes/crowds.cpp
  probes/probe.cpp
  probes/scheduler.cpp
  probes/shards.cpp
  report/chart.cpp
  report/comparison.cpp
  report/json.cpp
  report/table.cpp
  report/targets.cpp)
target_include_directories(latchkey_bench PRIVATE . ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(latchkey_bench
  PRIVATE latchkey::latchkey fmt::fmt hiredis::hiredis nlohmann_json::nlohmann_json)
target_compile_definitions(latchkey_bench PRIVATE LATCHKEY_PROGRAM="$<TARGET_FILE:latchkey_cli>")
add_dependencies(latchkey_bench latchkey_cli)

if(LATCHKEY_BUILD_TESTS)
  add_test(NAME Bench.RunsEveryWorkload COMMAND latchkey_bench --seconds 0.05 --repeats 1)
  add_test(NAME Bench.RunsWithADelayAndAReplica COMMAND latchkey_bench solo --driver latchkey
    --delay 1ms --replicas 1 --seconds 0.3 --repeats 1 --output ${CMAKE_CURRENT_BINARY_DIR}/report)
  set_tests_properties(Bench.RunsWithADelayAndAReplica PROPERTIES
    FAIL_REGULAR_EXPRESSION "a round trip takes [0-9.]+ us;no WAIT")
  add_test(NAME Bench.RunsTheQuickProbes COMMAND latchkey_bench
    queue parties audience commands footprint --crowd 20 --seconds 0.05 --repeats 1)
  set(tests Bench.RunsEveryWorkload)

  foreach(workload hot handoff permits readers multi latch barrier)
    set(test Bench.CatchesADriverThatDoesNotWait.${workload})
    add_test(NAME ${test} COMMAND latchkey_bench ${workload} --driver unguarded --seconds 0.5)
    set_tests_properties(${test} PROPERTIES PASS_REGULAR_EXPRESSION "should have waited")
    list(APPEND tests ${test})
  endforeach()

  # These take every core, which would starve other tests of their short leases.
  set_tests_properties(${tests} PROPERTIES RUN_SERIAL TRUE)
endif()
