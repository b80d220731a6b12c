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
  completion/complete.cpp
  connect.cpp
  cron/crontab.cpp
  cron/daemon.cpp
  cron/metrics.cpp
  cron/report.cpp
  help.cpp
  holding.cpp
  main.cpp
  manual.cpp
  metrics/listener.cpp
  output.cpp
  progress.cpp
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
if(LATCHKEY_EMBED_LIBSTDCXX)
  # So that it runs on hosts without our compiler. Hidden, since its libraries use the host's.
  target_link_options(latchkey_cli PRIVATE -static-libstdc++ LINKER:--exclude-libs,libstdc++.a)
endif()

# The program loads this from the same place beside it, in the build tree and once installed.
set(module_directory ../lib/latchkey)
find_package(prometheus-cpp REQUIRED)
add_library(latchkey_metrics MODULE metrics/prometheus.cpp)
target_include_directories(latchkey_metrics PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(latchkey_metrics PRIVATE prometheus-cpp::pull)
set_target_properties(latchkey_metrics PROPERTIES PREFIX "" OUTPUT_NAME metrics
  LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:latchkey_cli>/${module_directory})
target_compile_definitions(latchkey_cli PRIVATE
  LATCHKEY_METRICS_MODULE="${module_directory}/metrics.so")
add_dependencies(latchkey_cli latchkey_metrics)

if(LATCHKEY_INSTALL)
  add_custom_command(OUTPUT latchkey.1 COMMAND latchkey_cli --manual > latchkey.1
    DEPENDS latchkey_cli)
  add_custom_target(latchkey_manual ALL DEPENDS latchkey.1)

  include(GNUInstallDirs)
  cmake_path(SET module_destination NORMALIZE ${CMAKE_INSTALL_BINDIR}/${module_directory})
  install(TARGETS latchkey_metrics DESTINATION ${module_destination})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/latchkey.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES completion/latchkey.bash RENAME latchkey
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES completion/latchkey.zsh RENAME _latchkey
    DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endif()
