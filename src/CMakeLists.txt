add_library(latchkey
  common/duration.cpp
  common/text.cpp)
add_library(latchkey::latchkey ALIAS latchkey)
target_compile_features(latchkey PUBLIC cxx_std_20)
target_include_directories(latchkey
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(latchkey PUBLIC Threads::Threads PRIVATE fmt::fmt)
add_subdirectory(jobs)
add_subdirectory(testing)
