latchkey_add_tests(cli_tests
  barrier_test.cpp
  completion_test.cpp
  cron_run_test.cpp
  crontab_test.cpp
  elect_test.cpp
  latch_test.cpp
  lease_loss_test.cpp
  lock_test.cpp
  manual_test.cpp
  metrics_test.cpp
  once_test.cpp
  progress_test.cpp
  redisson_test.cpp
  semaphore_test.cpp
  shared_lock_test.cpp
  shell.cpp
  supervise_test.cpp
  terminal_test.cpp
  tls_test.cpp
  usage_test.cpp
  wrapped_command_test.cpp)
target_link_libraries(cli_tests PRIVATE latchkey_process latchkey_topology)
target_compile_definitions(cli_tests PRIVATE
  LATCHKEY_COMPLETION_DIRECTORY="${PROJECT_SOURCE_DIR}/cli/completion"
  LATCHKEY_PROGRAM_DIRECTORY="$<TARGET_FILE_DIR:latchkey_cli>")
add_dependencies(cli_tests latchkey_cli)
latchkey_run_on_topologies(cli_tests 1 "CliLeaseLoss.H25*")
