#pragma once

#include "metrics/exporter.hpp"

#include <string>
#include <string_view>

namespace latchkey::cli {

struct Listener {
    Exporter* exporter;
    /// Where to scrape it.
    std::string url;
};

/// Listens at `HOST:PORT`, or with `PORT` or `:PORT` on loopback only. Throws
/// `std::invalid_argument` for a malformed address, and `std::runtime_error` if it cannot listen.
[[nodiscard]] Listener listen_for_scrapes(std::string_view address);

} // namespace latchkey::cli
