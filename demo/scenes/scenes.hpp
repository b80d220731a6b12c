#pragma once

#include "stage.hpp"

#include <array>
#include <string_view>

namespace demo {

void play_barrier(const Venue& venue);
void play_lock(const Venue& venue);
void play_semaphore(const Venue& venue);
void play_latch(const Venue& venue);
void play_jobs(const Venue& venue);

struct Scene {
    std::string_view title;
    void (*play)(const Venue&);
};

inline constexpr std::array scenes{
    Scene{"Barrier: three servers meet, round after round", play_barrier},
    Scene{"Lock: its holder is killed, and the successor gets a higher token", play_lock},
    Scene{"Semaphore: four workers share two permits", play_semaphore},
    Scene{"Latch: two waiters are released when three tasks are done", play_latch},
    Scene{"Scheduler: a nightly job on three replicas fails, retries and recovers", play_jobs},
};

} // namespace demo
