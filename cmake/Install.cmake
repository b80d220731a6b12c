include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/latchkey)
set(version_file ${PROJECT_BINARY_DIR}/latchkey-config-version.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY SameMinorVersion)

install(TARGETS latchkey EXPORT latchkey-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/latchkey TYPE INCLUDE)
install(EXPORT latchkey-targets NAMESPACE latchkey:: DESTINATION ${package_dir})
install(FILES cmake/latchkey-config.cmake ${version_file} DESTINATION ${package_dir})
install(DIRECTORY cmake/modules DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)

if(TARGET latchkey_cli)
  install(TARGETS latchkey_cli)
endif()
