set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The latchkey authors <authors@latchkey.invalid>"
  CACHE STRING "Who answers for the packages")
set(CPACK_PACKAGE_FILE_NAME latchkey-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS
  ${CMAKE_CURRENT_LIST_DIR}/debian/Notices.cmake ${CMAKE_CURRENT_LIST_DIR}/debian/Arrange.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_RELEASE 1)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION [[
Mutexes, semaphores, latches and barriers for programs on many machines, with
fencing tokens, and jobs that run once across all replicas of a service.

This package has the latchkey program, and the C++20 library with its headers.]])
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
# Only the static library needs the development packages.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  "libcctz-dev, libfmt-dev, libhiredis-dev, libssl-dev, redis-server | valkey-server")

if(LATCHKEY_BUILD_SHARED)
  # By hand, as CPack writes no trigger, and takes the program's module for a library.
  set(control ${PROJECT_BINARY_DIR}/debian)
  get_target_property(soversion latchkey_shared SOVERSION)
  file(WRITE ${control}/shlibs "liblatchkey ${soversion} latchkey (>= ${PROJECT_VERSION})\n")
  file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)
endif()

include(CPack)
