#include <latchkey/retry.hpp>

#include <latchkey/errors.hpp>
#include <latchkey/sleep.hpp>

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>

namespace latchkey {
namespace {

template <class Kind>
bool is_a(const std::exception_ptr& error) {
    try {
        std::rethrow_exception(error);
    } catch (const Kind&) {
        return true;
    } catch (...) {
        return false;
    }
}

void throw_if_stopped(const std::stop_token& stop) {
    if (stop.stop_requested()) {
        throw Stopped{"retry was stopped before its next attempt"};
    }
}

} // namespace

bool is_retryable(const std::exception_ptr& error) {
    return !is_a<LeaseLost>(error) && !is_a<Stopped>(error) && !is_a<Misconfigured>(error);
}

Duration RetryPolicy::delay_after(int attempt) const {
    using Nanoseconds = std::chrono::duration<long double, std::nano>;
    if (delay == Duration{}) {
        return delay; // zero times an infinite factor is not a number
    }
    const Duration grown = Nanoseconds{delay.value()} * std::pow(backoff, attempt - 1);
    const Duration capped = std::min(grown, max_delay);
    if (jitter == 0) {
        return capped;
    }
    // Not a seeded engine: forked replicas would inherit it, and pause in step.
    std::random_device random;
    return Nanoseconds{capped.value()} * (1 - std::uniform_real_distribution{0.0, jitter}(random));
}

void RetryPolicy::validate() const {
    const auto require = [](bool holds, const char* rule) {
        if (!holds) {
            throw std::invalid_argument{rule};
        }
    };
    require(attempts >= 1, "retry: attempts counts the first, so it must be at least 1");
    require(delay >= Duration{} && max_delay >= Duration{}, "retry: a delay cannot be negative");
    require(backoff >= 1, "retry: backoff must be at least 1");
    require(jitter >= 0 && jitter <= 1, "retry: jitter must be from 0 to 1");
    require(retry_if != nullptr, "retry: retry_if is empty");
}

namespace detail {

Attempts::Attempts(const RetryPolicy& policy, std::stop_token stop)
    : policy_{&policy}, stop_{std::move(stop)} {
    policy.validate();
    throw_if_stopped(stop_);
}

bool Attempts::again_after(const std::exception_ptr& error) {
    if (++made_ >= policy_->attempts || !policy_->retry_if(error)) {
        if (is_a<Stopped>(error)) {
            std::rethrow_exception(error);
        }
        return false;
    }
    sleep_for(policy_->delay_after(made_), stop_);
    throw_if_stopped(stop_);
    return true;
}

} // namespace detail
} // namespace latchkey
