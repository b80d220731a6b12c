add_executable(openssl_user openssl_user_main.cpp)
target_link_libraries(openssl_user PRIVATE latchkey::latchkey OpenSSL::SSL)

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
target_compile_definitions(topology_tests PRIVATE
  DEPLOYMENT_PAGE="${PROJECT_SOURCE_DIR}/docs/deployment.md"
  OPENSSL_USER_PROGRAM="$<TARGET_FILE:openssl_user>")
add_dependencies(topology_tests openssl_user)
if(LATCHKEY_BUILD_CLI)
  target_compile_definitions(topology_tests PRIVATE LATCHKEY_PROGRAM="$<TARGET_FILE:latchkey_cli>")
  add_dependencies(topology_tests latchkey_cli)
endif()
