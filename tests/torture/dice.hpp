#pragma once

#include "torture/history.hpp"

#include <cstdint>
#include <random>
#include <string>

namespace latchkey::torture {

/// The same seed and name give the same throws, with any standard library.
class Dice {
public:
    // NOLINTNEXTLINE(*-generator-seed): a seed is to give the same run again
    Dice(std::uint64_t seed, const std::string& name) {
        const std::string text = std::to_string(seed) + name;
        std::seed_seq sequence(text.begin(), text.end());
        engine_.seed(sequence);
    }

    [[nodiscard]] int below(int limit) {
        return static_cast<int>(engine_() % static_cast<unsigned>(limit));
    }
    [[nodiscard]] bool one_in(int chances) { return below(chances) == 0; }
    [[nodiscard]] Time between(Time least, Time most) {
        return least + (most - least) * below(1001) / 1000;
    }

private:
    std::mt19937 engine_;
};

} // namespace latchkey::torture
