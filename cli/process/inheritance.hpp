#pragma once

#include <csignal>
#include <vector>

namespace latchkey::cli {

/// What this process was started with. A command gets the same, and nothing of ours.
struct Inheritance {
    sigset_t blocked_signals{};
    sigset_t ignored_signals{};
    std::vector<int> descriptors;
};

/// The first call takes the record, so `main` makes it before anything else.
const Inheritance& inheritance();

} // namespace latchkey::cli
