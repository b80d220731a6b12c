#pragma once

#include <concepts>
#include <exception>
#include <functional>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <type_traits>
#include <utility>
#include <variant>

namespace latchkey {

/// How an `Operation` ended: with what the blocking form returns, or with what it throws.
template <class Value>
class Result {
public:
    using Stored = std::conditional_t<std::is_void_v<Value>, std::monostate, Value>;

    explicit Result(Stored value) : outcome_{std::in_place_index<0>, std::move(value)} {}
    explicit Result(std::exception_ptr error)
        : outcome_{std::in_place_index<1>, std::move(error)} {}

    /// Null unless it failed. A timeout is a value, not a failure.
    [[nodiscard]] std::exception_ptr error() const noexcept {
        const auto* const failure = std::get_if<1>(&outcome_);
        return failure == nullptr ? nullptr : *failure;
    }

    /// Moves the value out, or throws the error. A lease that is not taken ends with the result.
    Value take() {
        if (const auto failure = error()) {
            std::rethrow_exception(failure);
        }
        if constexpr (!std::is_void_v<Value>) {
            return std::get<0>(std::move(outcome_));
        }
    }

private:
    std::variant<Stored, std::exception_ptr> outcome_;
};

namespace detail {

using Task = std::function<void()>;

/// Gives back a grant that has no destructor to do so, and returns the error to report instead.
using Undo = std::function<std::exception_ptr()>;

/// Where the result of an operation goes. It is called on the client's callback thread.
template <class Value>
class Receiver {
public:
    virtual ~Receiver() = default;

    /// `undo`, if set, is for a result that the user will never read.
    virtual void receive(Result<Value> result, Undo undo) = 0;

    /// Takes a barrier's action, or leaves it to the client. Dropping it counts as its failure.
    virtual void adopt(Task& /*action*/) {}
};

template <class Value>
class Startable {
public:
    virtual ~Startable() = default;

    /// Unless this throws, the object owns itself from then on.
    virtual void start(std::shared_ptr<Receiver<Value>> receiver, std::stop_token stop) = 0;
};

template <class Value, class Callback>
class CallbackReceiver final : public Receiver<Value> {
public:
    explicit CallbackReceiver(Callback callback) : callback_{std::move(callback)} {}
    void receive(Result<Value> result, Undo /*undo*/) override {
        std::invoke(std::move(callback_), std::move(result));
    }

private:
    Callback callback_;
};

} // namespace detail

/// A wait that needs no thread, made by a handle's `async_` members. Bad arguments throw there, and
/// nothing else happens until it is started. It can be started once.
///
///     mutex.async_acquire().start([](Result<Lease> result) { ... }, stop);
///     Lease lease = co_await mutex.async_acquire()(asio::use_awaitable);   // <latchkey/asio.hpp>
///
/// It behaves as its blocking form does, and queues with blocking callers. A started operation
/// keeps its client alive, and ends exactly once; in a forked child an inherited one never does.
template <class Value>
class [[nodiscard]] Operation {
public:
    explicit Operation(std::unique_ptr<detail::Startable<Value>> wait) noexcept
        : wait_{std::move(wait)} {}

    /// Returns at once, and calls `callback` later, never from within this call or `request_stop`.
    ///
    /// A client's callbacks run one at a time, in the order in which their waits ended, on a thread
    /// that does nothing else. A slow one delays the results behind it, but no renewal and no loss
    /// signal. It may use the client, but must not wait for another result of it. If it throws,
    /// `std::terminate` is called. A barrier's action runs on one of four other threads.
    ///
    /// `stop` ends the wait with `Stopped`, unless it has just ended otherwise: a callback can
    /// still get a lease after the stop.
    template <std::invocable<Result<Value>> Callback>
    void start(Callback callback, std::stop_token stop = {}) && {
        std::move(*this).start_with(
            std::make_shared<detail::CallbackReceiver<Value, Callback>>(std::move(callback)),
            std::move(stop));
    }

    /// Starts it with an Asio completion token; see <latchkey/asio.hpp>, which this needs.
    template <class Token>
    auto operator()(Token&& token) && -> decltype(start_with_asio(std::move(*this),
                                                                  std::forward<Token>(token))) {
        return start_with_asio(std::move(*this), std::forward<Token>(token));
    }

    /// For adapters such as <latchkey/asio.hpp>.
    void start_with(std::shared_ptr<detail::Receiver<Value>> receiver, std::stop_token stop) && {
        if (!wait_) {
            throw std::invalid_argument{
                "this operation was started or moved before; ask the handle for a new one"};
        }
        wait_->start(std::move(receiver), std::move(stop));
        static_cast<void>(wait_.release()); // NOLINT(bugprone-unused-return-value)
    }

private:
    std::unique_ptr<detail::Startable<Value>> wait_;
};

} // namespace latchkey
