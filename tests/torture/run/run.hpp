#pragma once

#include "torture/run/options.hpp"

#include <string>

namespace latchkey::torture {

/// Starts servers and workers, strikes, and writes the history to `path`. A run is rounds of
/// faults; after each, it waits until everything has made progress, and reads the gauges.
void run(const Options& options, const std::string& topology, const std::string& path);

} // namespace latchkey::torture
