cmake_minimum_required(VERSION 3.25)
project(latchkey VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Locks, semaphores, latches, barriers and scheduled jobs over Redis or Valkey")

option(LATCHKEY_BUILD_CLI "Build the latchkey program" ${PROJECT_IS_TOP_LEVEL})
option(LATCHKEY_BUILD_TESTS "Build the tests, examples, demo and benchmark" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

add_subdirectory(src)
