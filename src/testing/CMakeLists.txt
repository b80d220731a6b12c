target_sources(latchkey PRIVATE child.cpp posix.cpp server.cpp temporary_directory.cpp)
