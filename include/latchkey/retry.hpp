#pragma once

#include <latchkey/duration.hpp>

#include <chrono>
#include <concepts>
#include <exception>
#include <functional>
#include <stop_token>
#include <type_traits>
#include <utility>

namespace latchkey {

/// False for `LeaseLost`, `Stopped` and `Misconfigured`, which another attempt cannot mend.
[[nodiscard]] bool is_retryable(const std::exception_ptr& error);

struct RetryPolicy {
    /// Counts the first.
    int attempts = 3;

    /// The pause after the first failure.
    Duration delay = std::chrono::seconds{1};

    /// Each later pause is this many times the one before: 1 is fixed, and 2 doubles.
    double backoff = 1;

    /// No pause is longer.
    Duration max_delay = Duration::forever();

    /// From 0 to 1: each pause is shortened at random by up to this share of it.
    double jitter = 0;

    /// Which errors deserve another attempt.
    std::function<bool(const std::exception_ptr&)> retry_if = is_retryable;

    /// The pause after attempt number `attempt`, from 1, has failed. It saturates.
    [[nodiscard]] Duration delay_after(int attempt) const;

    /// Throws `std::invalid_argument` if a member is out of range.
    void validate() const;
};

namespace detail {

/// Counts the attempts of one `retry` call, and pauses between them.
class Attempts {
public:
    Attempts(const RetryPolicy& policy, std::stop_token stop);

    /// Pauses and returns true if `error` gets another attempt. Throws on cancellation.
    [[nodiscard]] bool again_after(const std::exception_ptr& error);

private:
    const RetryPolicy* policy_;
    std::stop_token stop_;
    int made_ = 0;
};

} // namespace detail

/// Calls `work` until it returns, and returns its result. When the attempts are spent, or an error
/// is not to be retried, it returns what `recover` makes of that last error.
///
/// Cancellation is not a failure, and skips `recover`: `Stopped` from `work` is passed on, and
/// `stop` makes this throw `Stopped` in place of the next pause or attempt.
template <std::invocable Work, std::invocable<std::exception_ptr> Recover>
std::invoke_result_t<Work&> retry(const RetryPolicy& policy, Work&& work, Recover&& recover,
                                  const std::stop_token& stop = {}) {
    for (detail::Attempts attempts{policy, stop};;) {
        std::exception_ptr error;
        try {
            return std::invoke(work);
        } catch (...) {
            error = std::current_exception();
        }
        if (!attempts.again_after(error)) {
            if constexpr (std::is_void_v<std::invoke_result_t<Work&>>) {
                std::invoke(std::forward<Recover>(recover), error);
                return;
            } else {
                return std::invoke(std::forward<Recover>(recover), error);
            }
        }
    }
}

/// With no recovery function, the last error is thrown.
template <std::invocable Work>
std::invoke_result_t<Work&> retry(const RetryPolicy& policy, Work&& work,
                                  const std::stop_token& stop = {}) {
    const auto rethrow = [](const std::exception_ptr& error) -> std::invoke_result_t<Work&> {
        std::rethrow_exception(error);
    };
    return retry(policy, std::forward<Work>(work), rethrow, stop);
}

} // namespace latchkey
