latchkey_add_tests(inspect_tests describe_test.cpp diagnose_test.cpp list_test.cpp remove_test.cpp)
target_link_libraries(inspect_tests PRIVATE test_fixture)
latchkey_run_on_topologies(inspect_tests 1 "Describe.*:List.*:Remove.*:Diagnose.*")

if(LATCHKEY_BUILD_CLI)
  target_sources(inspect_tests PRIVATE command_test.cpp ../cli/shell.cpp)
  target_compile_definitions(inspect_tests PRIVATE
    LATCHKEY_PROGRAM_DIRECTORY="$<TARGET_FILE_DIR:latchkey_cli>")
  add_dependencies(inspect_tests latchkey_cli)
endif()
