add_executable(with_server with_server.cpp)
target_link_libraries(with_server PRIVATE latchkey::latchkey)

foreach(example nightly_jobs request_gate resize_semaphore timed_lock wait_for_subtasks)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE latchkey::latchkey)
  add_test(NAME Example.${example} COMMAND with_server $<TARGET_FILE:${example}>)
endforeach()

add_subdirectory(async)
