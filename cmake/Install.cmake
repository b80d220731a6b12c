include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/latchkey)

# Each library has an export of its own, so that a user of the shared one needs no other package.
function(latchkey_install_library target kind)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${kind})
  install(TARGETS ${target} EXPORT latchkey-${kind} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT latchkey-${kind} NAMESPACE latchkey:: DESTINATION ${package_dir})
endfunction()

latchkey_install_library(latchkey static)
set(default_library static)
if(LATCHKEY_BUILD_SHARED)
  latchkey_install_library(latchkey_shared shared)
  set(default_library shared)
endif()
if(TARGET latchkey_cli)
  install(TARGETS latchkey_cli)
endif()
install(DIRECTORY include/latchkey TYPE INCLUDE)
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

configure_file(cmake/latchkey-config.cmake.in latchkey-config.cmake @ONLY)
write_basic_package_version_file(latchkey-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/latchkey-config.cmake
  ${PROJECT_BINARY_DIR}/latchkey-config-version.cmake
  DESTINATION ${package_dir})
install(DIRECTORY cmake/modules DESTINATION ${package_dir})

# The paths in latchkey.pc start from that file, so that the installed tree can be moved.
file(RELATIVE_PATH pc_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX}/.)
file(RELATIVE_PATH pc_libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(pc_dependencies "-lcctz -lfmt -lhiredis -lssl -lcrypto")
if(LATCHKEY_BUILD_SHARED)
  set(pc_private ${pc_dependencies})
else()
  set(pc_public ${pc_dependencies})
endif()
configure_file(cmake/latchkey.pc.in latchkey.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/latchkey.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
