#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace bench {

/// Counts times to within 2%, in a fixed size so that it can live in shared memory.
class Histogram {
public:
    void add(std::chrono::nanoseconds time) {
        const auto value = static_cast<std::uint64_t>(time.count());
        const std::size_t shift = std::bit_width(value / (2 * steps));
        ++counts_[shift * steps + (value >> shift)];
        ++total_;
        longest_ = std::max(longest_, time);
    }

    void add(const Histogram& other) {
        std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus{});
        total_ += other.total_;
        longest_ = std::max(longest_, other.longest_);
    }

    /// The time that this fraction of all did not exceed.
    [[nodiscard]] std::chrono::nanoseconds quantile(double fraction) const {
        const double rank = std::ceil(fraction * static_cast<double>(total_));
        std::uint64_t seen = 0;
        for (std::size_t bucket = 0; bucket < counts_.size(); ++bucket) {
            seen += counts_[bucket];
            if (static_cast<double>(seen) >= rank) {
                return std::min(longest_, upper_end(bucket));
            }
        }
        return longest_;
    }

    [[nodiscard]] std::chrono::nanoseconds longest() const { return longest_; }

private:
    /// Buckets for each doubling of the time.
    static constexpr std::size_t steps = 64;

    static std::chrono::nanoseconds upper_end(std::size_t bucket) {
        const std::size_t shift = std::max<std::size_t>(bucket / steps, 1) - 1;
        return std::chrono::nanoseconds{((bucket - shift * steps + 1) << shift) - 1};
    }

    std::array<std::uint32_t, 64 * steps> counts_{};
    std::uint64_t total_ = 0;
    std::chrono::nanoseconds longest_{0};
};

} // namespace bench
