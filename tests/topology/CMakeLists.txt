latchkey_add_tests(topology_tests
  acl_test.cpp
  broken_server_test.cpp
  cluster_test.cpp
  failover_test.cpp
  fixture.cpp
  resharding_test.cpp
  sentinel_test.cpp
  server_state_test.cpp
  tls_test.cpp)
set_source_files_properties(acl_test.cpp PROPERTIES
  COMPILE_DEFINITIONS DEPLOYMENT_PAGE="${PROJECT_SOURCE_DIR}/docs/deployment.md")
if(LATCHKEY_BUILD_CLI)
  set_source_files_properties(tls_test.cpp PROPERTIES
    COMPILE_DEFINITIONS LATCHKEY_PROGRAM="$<TARGET_FILE:latchkey_cli>")
  add_dependencies(topology_tests latchkey_cli)
endif()
