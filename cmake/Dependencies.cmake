list(PREPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake/modules)
find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED)
foreach(package cctz fmt hiredis)
  if(NOT TARGET ${package}::${package}) # an enclosing project may have its own
    find_package(${package} REQUIRED)
  endif()
endforeach()

# The source tree of hiredis has no hiredis/read.h, and the system's may be of another version.
get_target_property(hiredis_is_installed hiredis::hiredis IMPORTED)
if(NOT hiredis_is_installed)
  get_target_property(hiredis_tree hiredis::hiredis SOURCE_DIR)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
  file(CREATE_LINK ${hiredis_tree} ${PROJECT_BINARY_DIR}/include/hiredis SYMBOLIC)
  include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include)
endif()
