add_executable(gate_server gate_server.cpp)
target_include_directories(gate_server SYSTEM PRIVATE ${asio_INCLUDE_DIR})
# Asio 1.22 does not see that clang has coroutines.
target_compile_definitions(gate_server PRIVATE ASIO_HAS_CO_AWAIT ASIO_HAS_STD_COROUTINE)
target_link_libraries(gate_server PRIVATE latchkey::latchkey)
add_test(NAME Example.gate_server
  COMMAND with_server ${CMAKE_CURRENT_SOURCE_DIR}/try-gate $<TARGET_FILE:gate_server>)
set_tests_properties(Example.gate_server PROPERTIES TIMEOUT 120)
