# latchkey_embed_lua(TARGET file.lua...) makes "scripts/NAME.hpp" for each file, which defines
# latchkey::scripts::NAME. A line `--#include "path"` stands for that file under src/.

function(_latchkey_read_lua path out)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" text)
  string(REGEX MATCHALL " *--#include \"[^\"]+\"" includes "${text}")
  foreach(include IN LISTS includes)
    string(REGEX REPLACE ".*\"(.+)\"" "\\1" name "${include}")
    _latchkey_read_lua("${PROJECT_SOURCE_DIR}/src/${name}" fragment)
    string(REPLACE "${include}" "${fragment}" text "${text}")
  endforeach()
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

function(latchkey_embed_lua target)
  foreach(file IN LISTS ARGN)
    cmake_path(GET file STEM name)
    _latchkey_read_lua("${CMAKE_CURRENT_SOURCE_DIR}/${file}" source)
    # A fragment shares its script's locals, so the linter reads them put together.
    file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/lua/${name}.lua" @ONLY CONTENT "@source@")
    # Each new connection sends the source, so comments and indentation stay behind.
    string(REGEX REPLACE "\n +" "\n" source "${source}")
    string(REGEX REPLACE "\n(--[^\n]*\n|\n)+" "\n" source "${source}")
    string(SHA1 sha1 "${source}")
    file(CONFIGURE OUTPUT "generated/scripts/${name}.hpp" @ONLY CONTENT [=[
#pragma once
#include "redis/script.hpp"
namespace latchkey::scripts {
inline constexpr redis::Script @name@{.sha1 = "@sha1@", .source = R"lua(@source@)lua"};
}
]=])
  endforeach()
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
endfunction()
