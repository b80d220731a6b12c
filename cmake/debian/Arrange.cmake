# Turns CPack's staged files into what Debian's policy asks for.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)
set(doc ${usr}/share/doc/latchkey)

function(add_file template destination)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${template} ${destination} @ONLY NO_SOURCE_PERMISSIONS)
endfunction()

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
add_file(changelog.in ${doc}/changelog.Debian)
add_file(copyright ${doc}/copyright)
add_file(lintian-overrides ${usr}/share/lintian/overrides/latchkey)
file(RENAME ${doc}/CHANGELOG.md ${doc}/changelog)
file(REMOVE ${doc}/LICENSE)

file(GLOB compressed ${doc}/changelog* ${usr}/share/man/*/*)
execute_process(COMMAND gzip --best --no-name ${compressed} COMMAND_ERROR_IS_FATAL ANY)

if(EXISTS ${usr}/share/zsh)
  file(RENAME ${usr}/share/zsh/site-functions ${usr}/share/zsh/vendor-completions)
endif()

# pkg-config leaves out the system's own directories only if they are spelt plainly.
file(GLOB_RECURSE pc_file ${usr}/lib/latchkey.pc)
file(READ ${pc_file} pc)
string(REGEX REPLACE "^prefix=[^\n]*" "prefix=/usr" pc "${pc}")
file(WRITE ${pc_file} "${pc}")
