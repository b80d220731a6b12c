#include "probe.hpp"

#include <malloc.h>

namespace bench {

void run_probe(const Probe& probe, const Setting& setting, Seconds length, int crowd) {
    fmt::print("\n{}: {}\n", probe.name, probe.description);
    Testbed testbed{setting};
    testbed.log_slow_scripts();
    malloc_trim(0);
    Process process{[&] {
        probe.run({testbed, length, crowd});
        return 0;
    }};
    if (process.join() != 0) {
        throw std::runtime_error{fmt::format("{} failed", probe.name)};
    }
}

} // namespace bench
