add_executable(latchkey_demo
  main.cpp
  stage.cpp
  timeline.cpp
  scenes/barrier.cpp
  scenes/jobs.cpp
  scenes/latch.cpp
  scenes/lock.cpp
  scenes/semaphore.cpp)
target_include_directories(latchkey_demo PRIVATE . ${PROJECT_SOURCE_DIR})
target_link_libraries(latchkey_demo PRIVATE latchkey::latchkey fmt::fmt)

if(LATCHKEY_BUILD_TESTS)
  add_test(NAME Demo.PassesOnItsOwnServer COMMAND latchkey_demo)
  set_tests_properties(Demo.PassesOnItsOwnServer PROPERTIES
    ENVIRONMENT_MODIFICATION LATCHKEY_URL=unset:)
endif()

if(LATCHKEY_BUILD_TESTS AND LATCHKEY_BUILD_EXAMPLES)
  add_test(NAME Demo.UsesTheServerInTheEnvironment COMMAND with_server $<TARGET_FILE:latchkey_demo>)
  set_tests_properties(Demo.UsesTheServerInTheEnvironment PROPERTIES
    PASS_REGULAR_EXPRESSION "from LATCHKEY_URL.*Every check passed")
endif()
