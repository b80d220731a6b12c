# The shared library is linked from the static one's objects, so each source is compiled once.
# The flags let the compiler inline and call as it would without -fPIC.
set_target_properties(latchkey PROPERTIES POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(latchkey PRIVATE -fno-semantic-interposition)

add_library(latchkey_shared SHARED $<TARGET_OBJECTS:latchkey>)
target_compile_features(latchkey_shared PUBLIC cxx_std_20)
target_include_directories(latchkey_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

if(LATCHKEY_EMBED_HIREDIS)
  # Versions of hiredis give different layouts the same names, so a program that had another
  # version would lend us functions that do not fit.
  find_library(hiredis_ARCHIVE libhiredis.a REQUIRED)
  target_link_libraries(latchkey_shared PRIVATE ${hiredis_ARCHIVE})
endif()
target_link_libraries(latchkey_shared PUBLIC Threads::Threads PRIVATE latchkey)

set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
target_link_options(latchkey_shared PRIVATE
  LINKER:--version-script=${exports},--as-needed
  LINKER:-z,nodelete) # its threads may outlive a dlclose
set_target_properties(latchkey_shared PROPERTIES
  OUTPUT_NAME latchkey
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} # before 1.0 a minor version may break
  LINK_DEPENDS ${exports})
