#include <latchkey/client.hpp>

#include "engine/core.hpp"
#include "engine/deadline.hpp"
#include "engine/stopwatch.hpp"
#include "jobs/runner.hpp"
#include "scripts/once.hpp"

#include <latchkey/errors.hpp>

#include <fmt/format.h>

#include <set>
#include <utility>

namespace latchkey {
namespace {

constexpr auto once_verbs = jobs::runner_verbs(scripts::once, "claim");
constexpr redis::Verb forget_once_verb{
    .script = &scripts::once, .name = "forget", .recorded = true};

/// The hold under which to run the function, or else why there is no need or no time.
using Turn = std::variant<OnceResult, std::shared_ptr<engine::Hold>>;

class OnceCall final : public jobs::Runner, public engine::Wait {
public:
    OnceCall(engine::Engine& engine, std::shared_ptr<const engine::Object> object,
             const OnceOptions& options, Duration timeout, engine::Completion<Turn> done)
        : Runner{engine, std::move(object), options.lease, once_verbs, {}}, keep_{options.keep},
          done_{std::move(done)},
          deadline_{engine, *this, timeout, [this](const auto& error) { leave(error); }} {}

    void stop() override {
        if (done_) {
            leave(engine::Engine::stopped(object()));
        }
    }

    void report(bool succeeded, engine::Completion<engine::Answer> done) {
        succeeded_ = succeeded;
        finish(std::move(done));
    }

private:
    void on_granted(std::shared_ptr<engine::Hold> hold, const engine::Answer& /*grant*/) override {
        end_wait(std::move(hold));
    }

    void on_denied(const engine::Answer& answer) override {
        if (answer.is("done")) {
            leave(OnceResult::done);
        } else if (!answer.is("busy")) {
            leave(object().refusal(answer));
        } else if (deadline_.passed()) {
            leave(OnceResult::busy);
        } else {
            keep_waiting(std::chrono::milliseconds{answer.number(1)});
        }
    }

    void on_error(std::exception_ptr error) override { leave(std::move(error)); }

    // A function that lost its lease may have returned early because of it.
    redis::Fields verdict(bool intact) override {
        return redis::Fields{}.add("succeeded", intact && succeeded_).add("keep", keep_);
    }

    void leave(engine::Outcome<Turn> outcome) {
        give_back();
        end_wait(std::move(outcome));
    }

    void end_wait(engine::Outcome<Turn> outcome) {
        deadline_.cancel();
        std::exchange(done_, nullptr)(std::move(outcome));
    }

    std::optional<Duration> keep_;
    engine::Completion<Turn> done_;
    engine::Deadline deadline_;
    bool succeeded_ = false;
};

/// Marks a name as one that this thread is calling, since a nested call would wait for itself.
class Calling {
public:
    Calling(const engine::Core& core, const engine::Object& object) : call_{&core, object.name} {
        if (!calls().insert(call_).second) {
            throw Misuse{object.describe("its own function called it, and would wait for ever")};
        }
    }
    Calling(const Calling&) = delete;
    Calling& operator=(const Calling&) = delete;
    ~Calling() { calls().erase(call_); }

private:
    using Call = std::pair<const engine::Core*, std::string>;

    static std::set<Call>& calls() {
        thread_local std::set<Call> all;
        return all;
    }

    Call call_;
};

void run(const OnceFunction& function, const Lease& lease, OnceCall& call, engine::Engine& engine,
         const engine::Object& object) {
    try {
        function.call(lease);
    } catch (...) {
        if (!engine.inherited()) {
            const redis::Loop::Guard guard{engine.loop()};
            call.report(false, [](const auto&) {});
        }
        throw;
    }
    try {
        const auto report = [&call](auto done) { call.report(true, std::move(done)); };
        if (!engine.inherited() && engine.block<engine::Answer>(report).is("finished")) {
            return;
        }
    } catch (const Unavailable& error) {
        throw Unavailable{fmt::format("{}. It did run, but its success may not have been recorded",
                                      error.what())};
    }
    throw LeaseLost{
        object.describe("the lease ended while it ran, so it does not count as done and "
                        "another caller may run it; check what it did")};
}

} // namespace

OnceResult Client::call_once_for(std::string_view name, Duration timeout,
                                 const OnceFunction& function, const OnceOptions& options,
                                 const std::stop_token& stop) const {
    const auto object = core_->object("once", name);
    object->check_lease(options.lease);
    if (options.keep) {
        object->check_retention("keep", *options.keep);
    }
    const Calling calling{*core_, *object};
    engine::Engine& engine = core_->engine();
    std::shared_ptr<OnceCall> call;
    const auto await_turn = [&] {
        return engine.block<Turn>(*object, stop, [&](engine::Completion<Turn> done) {
            return call = engine.start<OnceCall>(object, options, timeout, std::move(done));
        });
    };
    Turn turn = engine::Stopwatch{engine, *object}.time(
        await_turn, [](const Turn& given) { return given != Turn{OnceResult::busy}; });
    if (const auto* const result = std::get_if<OnceResult>(&turn)) {
        return *result;
    }
    run(function, core_->lease(std::get<1>(std::move(turn))), *call, engine, *object);
    return OnceResult::ran;
}

bool Client::call_once(std::string_view name, const OnceFunction& function,
                       const OnceOptions& options, const std::stop_token& stop) const {
    return call_once_for(name, Duration::forever(), function, options, stop) == OnceResult::ran;
}

bool Client::forget_once(std::string_view name) const {
    const auto object = core_->object("once", name);
    const engine::Answer answer = core_->engine().call(object, forget_once_verb);
    if (!answer.is("forgotten") && !answer.is("unknown")) {
        std::rethrow_exception(object->refusal(answer));
    }
    return answer.is("forgotten");
}

} // namespace latchkey
