# An outside project, which sees nothing of latchkey but the installed package.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
find_package(latchkey REQUIRED)

foreach(program resize_semaphore with_server)
  add_executable(${program} ../../examples/${program}.cpp)
  target_link_libraries(${program} PRIVATE latchkey::latchkey)
endforeach()
