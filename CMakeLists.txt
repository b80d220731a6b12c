cmake_minimum_required(VERSION 3.25)
project(latchkey VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Locks, semaphores, latches, barriers and scheduled jobs over Redis or Valkey")

option(LATCHKEY_BUILD_CLI "Build the latchkey program" ${PROJECT_IS_TOP_LEVEL})
option(LATCHKEY_BUILD_TESTS "Build the tests and examples" OFF)
option(LATCHKEY_BUILD_DEMO "Build the demo" OFF)
option(LATCHKEY_BUILD_BENCH "Build the benchmark" OFF)
option(LATCHKEY_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # fires inside std::string when optimising
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_UNITY_BUILD)
  add_compile_options(-Wno-subobject-linkage) # takes each source file for a header
endif()

list(PREPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake/modules)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(hiredis REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(cctz REQUIRED)

add_subdirectory(src)

if(LATCHKEY_BUILD_CLI)
  add_subdirectory(cli)
endif()

if(LATCHKEY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()

if(LATCHKEY_BUILD_DEMO)
  add_subdirectory(demo)
endif()

if(LATCHKEY_BUILD_BENCH)
  add_subdirectory(bench)
endif()

if(LATCHKEY_INSTALL)
  include(cmake/Install.cmake)
endif()
