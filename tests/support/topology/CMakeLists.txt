# Deployments and network faults, with no test framework: the torture run uses them too.
add_library(latchkey_topology STATIC
  certificates.cpp cluster.cpp front.cpp node.cpp relay.cpp replicated.cpp sentinel.cpp
  tls_end.cpp topology.cpp ../proxy.cpp ../redis.cpp ../stream.cpp)
target_include_directories(latchkey_topology
  PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(latchkey_topology
  PUBLIC latchkey::latchkey fmt::fmt
  PRIVATE hiredis::hiredis OpenSSL::SSL)
target_compile_definitions(latchkey_topology PRIVATE
  FAKETIME_LIBRARY="${FAKETIME_LIBRARY}" TOPOLOGY_SCRIPTS="${CMAKE_CURRENT_SOURCE_DIR}")
