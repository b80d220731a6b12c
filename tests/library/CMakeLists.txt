add_library(test_exclusive STATIC exclusive.cpp)
target_link_libraries(test_exclusive PUBLIC latchkey_test_support)

add_library(test_fixture STATIC fixture.cpp)
target_link_libraries(test_fixture PUBLIC test_exclusive)

add_executable(test_worker worker_main.cpp)
target_link_libraries(test_worker PRIVATE test_exclusive)

add_library(slow_resolver MODULE slow_resolver.cpp)
add_library(stepping_clock MODULE stepping_clock.cpp)

latchkey_add_tests(library_tests
  barrier_network_test.cpp
  barrier_rounds_test.cpp
  barrier_test.cpp
  barrier_throng_test.cpp
  burst_test.cpp
  client_test.cpp
  fork_test.cpp
  hand_over_test.cpp
  hold_network_test.cpp
  hold_test.cpp
  host_test.cpp
  input_test.cpp
  latch_test.cpp
  latch_throng_test.cpp
  lease_test.cpp
  mutex_test.cpp
  outbox_test.cpp
  pacing_test.cpp
  primary_test.cpp
  process_test.cpp
  resend_test.cpp
  semaphore_test.cpp
  single_server_test.cpp
  test_server_test.cpp
  worker.cpp)
target_link_libraries(library_tests PRIVATE test_fixture)
target_compile_definitions(library_tests PRIVATE
  FAKETIME_LIBRARY="${FAKETIME_LIBRARY}" WORKER_PROGRAM="$<TARGET_FILE:test_worker>"
  SLOW_RESOLVER_LIBRARY="$<TARGET_FILE:slow_resolver>"
  STEPPING_CLOCK_LIBRARY="$<TARGET_FILE:stepping_clock>")
add_dependencies(library_tests test_worker slow_resolver stepping_clock)
latchkey_run_on_topologies(library_tests 6
  "-Host.*:Sleep.*:SingleServer.*:TestServer.*:Heavy.*:BarrierThrong.*")
