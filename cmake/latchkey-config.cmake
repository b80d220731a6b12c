include(CMakeFindDependencyMacro)

# A static library leaves its private dependencies to be linked by its user.
find_dependency(Threads)
find_dependency(fmt)
list(PREPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}/modules")
find_dependency(hiredis)
find_dependency(OpenSSL)
find_dependency(cctz)
list(POP_FRONT CMAKE_MODULE_PATH)

include("${CMAKE_CURRENT_LIST_DIR}/latchkey-targets.cmake")
