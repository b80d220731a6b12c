add_library(latchkey_torture_check STATIC
  history.cpp check/check.cpp check/health.cpp check/holds.cpp check/jobs.cpp check/phasers.cpp
  check/phases.cpp)
target_include_directories(latchkey_torture_check
  PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(latchkey_torture_check PUBLIC latchkey::latchkey fmt::fmt)

latchkey_add_tests(torture_checker_tests checker_test.cpp)
target_link_libraries(torture_checker_tests PRIVATE latchkey_torture_check)

file(GLOB workloads CONFIGURE_DEPENDS workloads/*.cpp) # each registers itself
add_executable(latchkey_torture
  main.cpp
  worker.cpp
  ../support/process.cpp
  run/client_faults.cpp
  run/gauges.cpp
  run/options.cpp
  run/run.cpp
  run/seat.cpp
  run/server_faults.cpp
  ${workloads})
target_link_libraries(latchkey_torture PRIVATE latchkey_torture_check latchkey_topology)

function(add_torture_test name)
  add_test(NAME Torture.${name} COMMAND latchkey_torture ${ARGN})
  set_tests_properties(Torture.${name} PROPERTIES
    LABELS torture TIMEOUT 300 COST 100 ENVIRONMENT TMPDIR=/dev/shm)
endfunction()

add_torture_test(KeepsTheGuaranteesOnOneServer --topology single --seed 1 --duration 15s)
add_torture_test(KeepsTheGuaranteesWithSentinel --topology sentinel --seed 1 --duration 15s)
add_torture_test(KeepsTheGuaranteesInACluster --topology cluster --seed 1 --duration 15s)

# These end as soon as they have caught it.
add_torture_test(CatchesANaiveLock --topology single --seed 2 --duration 3m --expect-overlap
  --workloads naive --faults stop-client --workers 2)
add_torture_test(CatchesAFailoverWithoutReplicaAcknowledgement
  --topology sentinel --seed 2 --duration 3m --expect-overlap --query replicas=0
  --workloads mutex,semaphore --faults partition-primary,kill-client)
