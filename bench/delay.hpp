#pragma once

#include <chrono>
#include <cstdint>

namespace bench {

/// Relays each connection of `listener` to `port` on the loopback address, and adds `delay` to its
/// round trip. It takes over the process, and never returns.
[[noreturn]] void relay_with_delay(int listener, std::uint16_t port,
                                   std::chrono::nanoseconds delay);

} // namespace bench
