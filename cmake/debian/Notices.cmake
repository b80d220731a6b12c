# The binaries contain code from these, so the packages pass on their notices.
file(GLOB_RECURSE changelog ${CPACK_TEMPORARY_DIRECTORY}/CHANGELOG.md)
cmake_path(GET changelog PARENT_PATH doc)
foreach(package libasio-dev libfmt-dev libhiredis-dev nlohmann-json3-dev)
  configure_file(/usr/share/doc/${package}/copyright ${doc}/notices/${package} COPYONLY)
endforeach()
