latchkey_add_tests(redisson_tests counter_test.cpp lock_test.cpp server_test.cpp)
target_compile_definitions(redisson_tests PRIVATE
  DOCS_DIRECTORY="${PROJECT_SOURCE_DIR}/docs")
latchkey_run_on_topologies(redisson_tests 1 "RLock.*:RSemaphore.*:RCountDownLatch.*")
