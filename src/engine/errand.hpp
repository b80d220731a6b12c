#pragma once

#include "engine/core.hpp"
#include "engine/flight.hpp"
#include "engine/stopwatch.hpp"

#include <latchkey/async.hpp>
#include <latchkey/errors.hpp>
#include <latchkey/lease.hpp>

#include <concepts>
#include <exception>
#include <memory>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

namespace latchkey::engine {

/// One kind of wait with its arguments. `run` makes a blocking call of it, and `operation` an
/// asynchronous one.
///
/// `start` is called once, under the loop's lock. `finish` is called without it, on any thread, for
/// every outcome but an error. It must not block, and what it returns must give a grant back when
/// it is destroyed. Where that cannot be, a member `give_back(Engine&)` does so under the lock.
template <class Kind>
concept Errand =
    requires(Kind errand, Engine& engine, Kind::Raw raw, Completion<typename Kind::Raw> done) {
        { errand.core } -> std::convertible_to<std::shared_ptr<Core>>;
        { errand.object } -> std::convertible_to<std::shared_ptr<const Object>>;
        { errand.start(engine, done) } -> std::convertible_to<std::shared_ptr<Wait>>;
        errand.finish(std::move(raw));
    };

/// An errand that may have to run users' code midway. If `call_to_act` finds a hold in the outcome,
/// `act` runs under it, and `report(engine, succeeded, hurried, done)` waits for the next outcome.
template <class Kind>
concept Acting = requires(const Kind::Raw& raw) { Kind::call_to_act(raw); };

template <Errand Kind>
using Finished = decltype(std::declval<Kind&>().finish(std::declval<typename Kind::Raw>()));

/// A wait has timed out if its result is empty, unless the errand has a member that knows better.
template <Errand Kind>
bool has_succeeded(const Kind& errand, const Finished<Kind>& finished) {
    if constexpr (requires { errand.has_succeeded(finished); }) {
        return errand.has_succeeded(finished);
    } else {
        return static_cast<bool>(finished);
    }
}

/// Returns what the action threw.
template <Acting Kind>
std::exception_ptr try_to_act(Kind& errand, const typename Kind::Raw& raw) {
    try {
        errand.act(raw, errand.core->lease(Kind::call_to_act(raw)));
        return nullptr;
    } catch (...) {
        return std::current_exception();
    }
}

template <Acting Kind, class Raw>
Raw act_and_report(Kind& errand, Engine& engine, const Raw& raw, const std::stop_token& stop) {
    const std::exception_ptr failure = try_to_act(errand, raw);
    try {
        if (engine.inherited()) {
            throw LeaseLost{errand.object->describe("the action belongs to the parent process")};
        }
        // The action has run, so the report is made even if the caller is already stopping.
        Raw verdict = engine.block<Raw>(stop, [&](Completion<Raw> done) {
            return errand.report(engine, !failure, stop.stop_requested(), std::move(done));
        });
        if (!failure) {
            return verdict;
        }
    } catch (const Error&) {
        if (!failure) {
            throw;
        }
    }
    std::rethrow_exception(failure);
}

template <Errand Kind>
Finished<Kind> carry_out(Kind& errand, Engine& engine, const std::stop_token& stop) {
    using Raw = Kind::Raw;
    Raw raw = engine.block<Raw>(*errand.object, stop, [&](Completion<Raw> done) {
        return errand.start(engine, std::move(done));
    });
    if constexpr (Acting<Kind>) {
        while (Kind::call_to_act(raw)) {
            raw = act_and_report(errand, engine, raw, stop);
        }
    }
    return errand.finish(std::move(raw));
}

template <Errand Kind>
Finished<Kind> run(Kind errand, const std::stop_token& stop) {
    Engine& engine = errand.core->engine();
    return Stopwatch{engine, *errand.object}.time(
        [&] { return carry_out(errand, engine, stop); },
        [&](const Finished<Kind>& finished) { return has_succeeded(errand, finished); });
}

/// The steps of `run`, with no thread between them.
template <class Value, Errand Kind>
class ErrandFlight final : public detail::Startable<Value>, private Flight {
public:
    explicit ErrandFlight(Kind errand) : errand_{std::move(errand)} {}
    ErrandFlight(const ErrandFlight&) = delete;
    ErrandFlight& operator=(const ErrandFlight&) = delete;
    ~ErrandFlight() override { disembark(); }

    void start(std::shared_ptr<detail::Receiver<Value>> receiver, std::stop_token stop) override {
        receiver_ = std::move(receiver);
        board(errand_.core->engine(), std::move(stop));
        stopwatch_ = {engine(), *errand_.object};
        await([this](bool stopping) -> std::shared_ptr<Wait> {
            if (stopping) {
                completion()(Engine::stopped(*errand_.object));
                return nullptr;
            }
            return errand_.start(engine(), completion());
        });
    }

private:
    using Raw = Kind::Raw;

    Completion<Raw> completion() {
        return [this](Outcome<Raw> outcome) {
            outcome_ = std::move(outcome);
            on_completion();
        };
    }

    void resume() override {
        if constexpr (Acting<Kind>) {
            if (outcome_.index() == 1 && Kind::call_to_act(std::get<1>(outcome_))) {
                hand_out_action();
                return;
            }
        }
        const auto receiver = std::move(receiver_);
        detail::Undo undo;
        Result<Value> result = conclude(undo);
        // First, so that a program which ends on this result does not race with its client's end.
        delete this;
        receiver->receive(std::move(result), std::move(undo));
    }

    Result<Value> conclude(detail::Undo& undo) {
        if (failure_ || outcome_.index() == 0) {
            return fail(failure_ ? std::move(failure_) : std::get<0>(std::move(outcome_)));
        }
        try {
            auto finished = errand_.finish(std::get<1>(std::move(outcome_)));
            stopwatch_.on_result(has_succeeded(errand_, finished));
            if constexpr (requires { errand_.give_back(engine()); }) {
                undo = finished ? giving_back() : nullptr;
            }
            if constexpr (std::is_void_v<Value>) {
                return Result<Value>{std::monostate{}};
            } else if constexpr (std::same_as<Value, Finished<Kind>>) {
                return Result<Value>{std::move(finished)};
            } else {
                return Result<Value>{std::move(finished).value()}; // NOLINT(*-optional-access)
            }
        } catch (...) {
            return fail(std::current_exception());
        }
    }

    [[nodiscard]] Result<Value> fail(std::exception_ptr error) const {
        stopwatch_.on_error(error);
        return Result<Value>{std::move(error)};
    }

    detail::Undo giving_back() {
        return [errand = errand_, &granter = engine()]() mutable {
            if (!granter.inherited()) {
                const redis::Loop::Guard guard{granter.loop()};
                errand.give_back(granter);
            }
            return Engine::stopped(*errand.object);
        };
    }

    // The report is made when the task is destroyed, so also if an executor drops it.
    void hand_out_action() {
        failure_ = Engine::stopped(*errand_.object);
        detail::Task action = [self = std::shared_ptr<ErrandFlight>{this, &report}] {
            self->failure_ = try_to_act(self->errand_, std::get<1>(self->outcome_));
        };
        std::shared_ptr{receiver_}->adopt(action);
        if (action) {
            run_aside(std::move(action));
        }
    }

    static void report(ErrandFlight* self) {
        if (self->engine().inherited()) {
            return;
        }
        Kind::call_to_act(std::get<1>(self->outcome_))->release();
        self->await([self](bool stopping) {
            return self->errand_.report(self->engine(), !self->failure_, stopping,
                                        self->completion());
        });
    }

    Kind errand_;
    Stopwatch stopwatch_;
    std::shared_ptr<detail::Receiver<Value>> receiver_;
    Outcome<Raw> outcome_;
    /// The action's, which says more than the verdict that follows from it.
    std::exception_ptr failure_;
};

template <Errand Kind>
Operation<Finished<Kind>> operation(Kind errand) {
    return Operation<Finished<Kind>>{
        std::make_unique<ErrandFlight<Finished<Kind>, Kind>>(std::move(errand))};
}

template <class Timed>
struct Untimed {
    using Value = Timed::value_type;
};
template <>
struct Untimed<bool> {
    using Value = void;
};

/// For an errand that cannot time out: `std::optional<T>` becomes `T`, and `bool` becomes `void`.
template <Errand Kind, class Value = Untimed<Finished<Kind>>::Value>
Operation<Value> untimed(Kind errand) {
    return Operation<Value>{std::make_unique<ErrandFlight<Value, Kind>>(std::move(errand))};
}

} // namespace latchkey::engine
