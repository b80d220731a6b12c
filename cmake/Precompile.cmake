# Parsing the standard headers takes seconds, so a build with tests does it once for all its targets.
# The builds that users make go without, as does the linter, so a missing include still shows.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(standard_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
add_library(test_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)

set(headers <algorithm> <chrono> <condition_variable> <deque> <filesystem> <fstream> <functional>
  <future> <iostream> <map> <random> <ranges> <set> <thread> <unordered_map> <variant>)
target_precompile_headers(standard_headers PRIVATE ${headers})
target_precompile_headers(test_headers PRIVATE ${headers} <gtest/gtest.h>)
target_link_libraries(test_headers PRIVATE test_cases)

function(reuse_precompiled_headers directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(libraries ${target} LINK_LIBRARIES)
    if(type STREQUAL "EXECUTABLE" AND test_cases IN_LIST libraries)
      target_precompile_headers(${target} REUSE_FROM test_headers)
    elseif(type MATCHES "EXECUTABLE|STATIC_LIBRARY")
      target_precompile_headers(${target} REUSE_FROM standard_headers)
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    reuse_precompiled_headers(${child})
  endforeach()
endfunction()
reuse_precompiled_headers(${PROJECT_SOURCE_DIR})
