cmake_minimum_required(VERSION 4.4)
project(latchkey VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Locks, semaphores, latches, barriers and scheduled jobs over Redis or Valkey")

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "latchkey needs GCC 16 or later, and this is ${CMAKE_CXX_COMPILER_VERSION}")
endif()

option(LATCHKEY_BUILD_CLI "Build the latchkey program" ${PROJECT_IS_TOP_LEVEL})
option(LATCHKEY_BUILD_SHARED "Build the shared library beside the static one" ${BUILD_SHARED_LIBS})
option(LATCHKEY_EMBED_HIREDIS "Give the shared library a private copy of hiredis" OFF)
option(LATCHKEY_EMBED_LIBSTDCXX "Give the program a private copy of libstdc++" OFF)
option(LATCHKEY_BUILD_TESTS "Build the tests" OFF)
option(LATCHKEY_BUILD_EXAMPLES "Build the examples" OFF)
option(LATCHKEY_BUILD_DEMO "Build the demo" OFF)
option(LATCHKEY_BUILD_BENCH "Build the benchmark" OFF)
option(LATCHKEY_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23) # for our own code; the public headers ask only C++20 of a program
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON) # most of a file's compile time goes to the headers that all share
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_UNITY_BUILD)
  add_compile_options(-Wno-subobject-linkage) # takes each source file for a header
endif()

include(cmake/Dependencies.cmake)
include(GNUInstallDirs)
add_subdirectory(src)
if(LATCHKEY_BUILD_SHARED)
  include(cmake/SharedLibrary.cmake)
endif()

# Our own programs link the static library: they start sooner, and the tests reach its internals.
add_library(latchkey::static ALIAS latchkey)
if(LATCHKEY_BUILD_SHARED AND NOT PROJECT_IS_TOP_LEVEL)
  add_library(latchkey::latchkey ALIAS latchkey_shared)
else()
  add_library(latchkey::latchkey ALIAS latchkey)
endif()

if(LATCHKEY_BUILD_CLI)
  add_subdirectory(cli)
endif()

if(LATCHKEY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(LATCHKEY_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()

if(LATCHKEY_BUILD_DEMO)
  add_subdirectory(demo)
endif()

if(LATCHKEY_BUILD_BENCH)
  add_subdirectory(bench)
endif()

# The shared library's position-independent code could not use the same precompiled headers.
if(LATCHKEY_BUILD_TESTS AND NOT LATCHKEY_BUILD_SHARED AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  include(cmake/Precompile.cmake)
endif()

if(LATCHKEY_INSTALL)
  include(cmake/Install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Package.cmake)
  endif()
endif()
