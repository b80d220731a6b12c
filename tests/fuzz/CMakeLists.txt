# A target is test_NAME in NAME.cpp, and words/NAME, its first inputs and its dictionary.
set(targets cron crontab duration reply url)

list(TRANSFORM targets APPEND .cpp OUTPUT_VARIABLE sources)
add_library(latchkey_fuzz STATIC EXCLUDE_FROM_ALL ${sources})
target_include_directories(latchkey_fuzz
  PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/cli)
target_link_libraries(latchkey_fuzz PRIVATE fmt::fmt hiredis::hiredis cctz::cctz)

# The other presets need only the compile commands, for clang-tidy.
if(NOT LATCHKEY_FUZZ)
  target_sources(latchkey_fuzz PRIVATE entry.cpp)
  target_compile_definitions(latchkey_fuzz PRIVATE FUZZ_TARGET=test_url)
  return()
endif()

set(parsers
  cli/cron/crontab.cpp
  src/common/duration.cpp
  src/common/text.cpp
  src/jobs/cron.cpp
  src/jobs/cron_fields.cpp
  src/jobs/zone.cpp
  src/redis/protocol.cpp
  src/redis/settings.cpp
  src/redis/url.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/)
target_sources(latchkey_fuzz PRIVATE ${parsers})

add_custom_target(latchkey_fuzzers)
foreach(name IN LISTS targets)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL entry.cpp)
  target_compile_definitions(fuzz_${name} PRIVATE FUZZ_TARGET=test_${name})
  target_link_libraries(fuzz_${name} PRIVATE latchkey_fuzz)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(latchkey_fuzzers fuzz_${name})
endforeach()
