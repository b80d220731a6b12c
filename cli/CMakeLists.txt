# A command NAME is the file commands/NAME.cpp, which defines NAME_command::forms(), and a line here.
set(commands
  lock
  semaphore
  latch
  barrier
  elect
  once
  cron
  ls
  show
  top
  unlock
  rm
  doctor
)

list(TRANSFORM commands REPLACE ".+" "commands/\\0.cpp" OUTPUT_VARIABLE command_sources)
list(TRANSFORM commands REPLACE ".+" "namespace \\0_command { Commands forms()\\\; }"
  OUTPUT_VARIABLE command_declarations)
list(JOIN command_declarations "\n" command_declarations)
list(TRANSFORM commands APPEND "_command::forms()" OUTPUT_VARIABLE command_calls)
list(JOIN command_calls ", " command_calls)
configure_file(commands.hpp.in generated/commands.hpp @ONLY)

add_library(latchkey_process STATIC
  process/channel.cpp
  process/countdown.cpp
  process/descendants.cpp
  process/inheritance.cpp
  process/job_control.cpp
  process/program.cpp
  process/signals.cpp
  process/supervise.cpp
  process/terminal.cpp
  process/watchdog.cpp)
target_include_directories(latchkey_process PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(latchkey_process PUBLIC latchkey::latchkey)

find_package(nlohmann_json REQUIRED)
add_executable(latchkey_cli
  arguments.cpp
  connect.cpp
  cron/crontab.cpp
  cron/daemon.cpp
  cron/report.cpp
  help.cpp
  holding.cpp
  main.cpp
  output.cpp
  report/board.cpp
  report/details.cpp
  report/json.cpp
  report/screen.cpp
  report/summary.cpp
  report/table.cpp
  waiting.cpp
  ${command_sources})
target_include_directories(latchkey_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
set_target_properties(latchkey_cli PROPERTIES OUTPUT_NAME latchkey)
target_compile_definitions(latchkey_cli PRIVATE LATCHKEY_VERSION="${PROJECT_VERSION}")
target_link_libraries(latchkey_cli PRIVATE latchkey_process fmt::fmt nlohmann_json::nlohmann_json)
