#pragma once

/// Lets an `Operation` take any completion token of your own Asio (1.22 or later) or Boost.Asio
/// (1.81 or later). The signature is `void(std::exception_ptr, Value)`, less the value if void.
///
///     Lease lease = co_await mutex.async_acquire()(asio::use_awaitable);
///     latch.async_wait()(asio::bind_executor(strand, [](std::exception_ptr error) { ... }));
///
/// - The handler, and a barrier's action, run on the handler's associated executor, which counts
/// the
///   wait as work. For a bare function that is Asio's system executor, so bind one.
/// - A cancellation of any type through the handler's slot stops the wait, with `Stopped`.
/// - If the executor's context is destroyed first, the wait is stopped, the handler is destroyed
///   without being called, and a grant is given back.
///
/// It uses Boost.Asio if `LATCHKEY_USE_BOOST_ASIO` is defined, if only Boost.Asio was included
/// before, or if there is no standalone Asio. Source files of one program may differ in that.

#include <latchkey/async.hpp>

#if defined(LATCHKEY_USE_BOOST_ASIO) || !__has_include(<asio/post.hpp>) ||                        \
    (defined(BOOST_ASIO_DETAIL_CONFIG_HPP) && !defined(ASIO_DETAIL_CONFIG_HPP))
#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/associated_executor.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/execution_context.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/system_executor.hpp>
#define LATCHKEY_ASIO ::boost::asio
#define LATCHKEY_ASIO_ADAPTER for_boost_asio
#else
#include <asio/associated_cancellation_slot.hpp>
#include <asio/associated_executor.hpp>
#include <asio/async_result.hpp>
#include <asio/execution_context.hpp>
#include <asio/executor_work_guard.hpp>
#include <asio/post.hpp>
#include <asio/system_executor.hpp>
#define LATCHKEY_ASIO ::asio
#define LATCHKEY_ASIO_ADAPTER for_asio
#endif

#include <exception>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

namespace latchkey::inline LATCHKEY_ASIO_ADAPTER {
namespace adapter {

namespace net = LATCHKEY_ASIO;

class Pending {
public:
    virtual ~Pending() = default;
    virtual void abandon() = 0;
};

/// The waits of one execution context, so that none posts to it once it is gone.
class Registry final : public net::execution_context::service {
public:
    using key_type = Registry;
    using Place = std::list<std::shared_ptr<Pending>>::iterator;

    explicit Registry(net::execution_context& context) : service{context} {}

    template <class Executor>
    static Registry& of(const Executor& executor) {
        net::execution_context* context = nullptr;
        if constexpr (net::can_query<Executor, net::execution::context_t>::value) {
            context = &net::query(executor, net::execution::context);
        } else if constexpr (requires { executor.context(); }) {
            context = &executor.context();
        } else {
            context = &net::query(net::system_executor{}, net::execution::context);
        }
        return net::use_service<Registry>(*context);
    }

    Place add(std::shared_ptr<Pending> wait) {
        const std::scoped_lock lock{mutex_};
        return waits_.insert(waits_.end(), std::move(wait));
    }

    void remove(Place place) {
        const std::scoped_lock lock{mutex_};
        waits_.erase(place);
    }

private:
    // Newest first, so that no lock is passed down the line of those who are about to leave it.
    void shutdown() override {
        while (const auto wait = newest()) {
            wait->abandon();
        }
    }

    std::shared_ptr<Pending> newest() {
        const std::scoped_lock lock{mutex_};
        return waits_.empty() ? nullptr : waits_.back();
    }

    std::mutex mutex_;
    std::list<std::shared_ptr<Pending>> waits_;
};

/// Carries a result from the client's callback thread to a handler.
template <class Value, class Handler>
class Bridge final : public detail::Receiver<Value>,
                     public Pending,
                     public std::enable_shared_from_this<Bridge<Value, Handler>> {
public:
    explicit Bridge(Handler handler)
        : waiter_{std::in_place, std::move(handler)},
          registry_{Registry::of(waiter_->work.get_executor())} {}

    void start(Operation<Value> operation) {
        auto slot = net::get_associated_cancellation_slot(waiter_->handler);
        if (slot.is_connected()) {
            slot.assign([stop = stop_](net::cancellation_type type) {
                if (type != net::cancellation_type::none) {
                    stop.request_stop();
                }
            });
        }
        place_ = registry_.add(this->shared_from_this());
        try {
            std::move(operation).start_with(this->shared_from_this(), stop_.get_token());
        } catch (...) {
            receive(Result<Value>{std::current_exception()}, nullptr);
        }
    }

    void receive(Result<Value> result, detail::Undo undo) override {
        auto parcel = std::make_unique<Parcel>(std::move(result), std::move(undo));
        post([self = this->shared_from_this(), parcel = std::move(parcel)] {
            self->deliver(*parcel);
        });
    }

    void adopt(detail::Task& action) override { post(std::exchange(action, nullptr)); }

    void abandon() override {
        stop_.request_stop();
        take_waiter();
    }

private:
    /// Newer versions default to an executor that would run the handler on the callback thread.
    using Fallback = net::system_executor;

    struct Waiter {
        explicit Waiter(Handler its_handler)
            : handler{std::move(its_handler)},
              work{net::get_associated_executor(handler, Fallback{})} {}

        Handler handler;
        net::executor_work_guard<net::associated_executor_t<Handler, Fallback>> work;
    };

    struct Parcel {
        Parcel(Result<Value> its_result, detail::Undo its_undo)
            : result{std::move(its_result)}, undo{std::move(its_undo)} {}
        Parcel(const Parcel&) = delete;
        Parcel& operator=(const Parcel&) = delete;
        ~Parcel() {
            if (undo) {
                undo();
            }
        }

        Result<Value> result;
        detail::Undo undo;
    };

    template <class Function>
    void post(Function function) {
        const std::scoped_lock lock{mutex_};
        if (waiter_) {
            net::post(waiter_->work.get_executor(), std::move(function));
        }
    }

    std::optional<Waiter> take_waiter() {
        const std::scoped_lock lock{mutex_};
        std::optional<Waiter> taken = std::move(waiter_);
        waiter_.reset();
        if (taken) {
            registry_.remove(place_);
        }
        return taken;
    }

    void deliver(Parcel& parcel) {
        auto waiter = take_waiter();
        if (!waiter) {
            return;
        }
        // Whoever cancels may never look at the result, as with the loser of `a || b`.
        if (const auto undo = std::exchange(parcel.undo, nullptr); undo && stop_.stop_requested()) {
            parcel.result = Result<Value>{undo()};
        }
        net::get_associated_cancellation_slot(waiter->handler).clear();
        std::exception_ptr error = parcel.result.error();
        if constexpr (std::is_void_v<Value>) {
            std::move(waiter->handler)(std::move(error));
        } else {
            Value value = error ? Value{} : parcel.result.take();
            std::move(waiter->handler)(std::move(error), std::move(value));
        }
    }

    /// Held while posting, so that the context cannot end meanwhile.
    std::mutex mutex_;
    std::optional<Waiter> waiter_;
    Registry& registry_;
    Registry::Place place_;
    std::stop_source stop_;
};

template <class Value>
struct Signature {
    using Type = void(std::exception_ptr, Value);
};
template <>
struct Signature<void> {
    using Type = void(std::exception_ptr);
};

struct Initiation {
    template <class Handler, class Value>
    void operator()(Handler handler, Operation<Value> operation) const {
        std::make_shared<Bridge<Value, Handler>>(std::move(handler))->start(std::move(operation));
    }
};

} // namespace adapter

/// What `operation(token)` calls.
template <class Value, class Token, class Signature = adapter::Signature<Value>::Type>
auto start_with_asio(Operation<Value> operation, Token&& token)
    -> decltype(adapter::net::async_initiate<Token, Signature>(adapter::Initiation{}, token,
                                                               std::move(operation))) {
    return adapter::net::async_initiate<Token, Signature>(adapter::Initiation{}, token,
                                                          std::move(operation));
}

} // namespace latchkey::inline LATCHKEY_ASIO_ADAPTER

#undef LATCHKEY_ASIO
#undef LATCHKEY_ASIO_ADAPTER
