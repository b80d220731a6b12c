# Half of the library's unoptimised compile time goes to the standard headers. A compiler cache saves
# more than this does, and cannot cache what uses a precompiled header.
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  target_precompile_headers(latchkey PRIVATE
    <algorithm> <chrono> <functional> <map> <memory> <mutex> <optional> <stop_token> <string>
    <thread> <unordered_map> <vector> <fmt/format.h>)
endif()
