add_executable(job_replica replica_main.cpp)
target_link_libraries(job_replica PRIVATE latchkey::latchkey)

latchkey_add_tests(job_tests
  cron_model_test.cpp
  cron_test.cpp
  failure_test.cpp
  guarded_test.cpp
  once_test.cpp
  plan_test.cpp
  replicas_test.cpp
  retry_test.cpp
  scheduler_test.cpp
  ALONE "*200Jobs*")
target_compile_definitions(job_tests PRIVATE
  FAKETIME_LIBRARY="${FAKETIME_LIBRARY}" REPLICA_PROGRAM="$<TARGET_FILE:job_replica>")
add_dependencies(job_tests job_replica)
latchkey_run_on_topologies(job_tests 1 "Schedulers.*:JobFailure.*:CallOnce.*:Guarding.*:Replicas.H*")
