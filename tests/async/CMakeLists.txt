find_path(boost_asio_INCLUDE_DIR boost/asio/cancellation_signal.hpp REQUIRED)

# One program has three copies of Asio: the library's, the standalone one and Boost's.
latchkey_add_tests(async_tests
  asio_test.cpp
  boost/boost_asio_test.cpp
  callback_test.cpp
  crowd_test.cpp
  family_test.cpp
  gathering_test.cpp
  lock_test.cpp
  throng_test.cpp)
set_source_files_properties(boost/boost_asio_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(async_tests SYSTEM PRIVATE ${asio_INCLUDE_DIR} ${boost_asio_INCLUDE_DIR})
# Asio 1.22 does not see that clang has coroutines.
target_compile_definitions(async_tests PRIVATE ASIO_HAS_CO_AWAIT ASIO_HAS_STD_COROUTINE)
latchkey_run_on_topologies(async_tests 1 "AsyncLock.*:AsyncGathering.*:AsyncFamily.*-*/Semaphore")
