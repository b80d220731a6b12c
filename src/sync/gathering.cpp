#include "sync/gathering.hpp"

#include "engine/call.hpp"
#include "engine/joint_hold.hpp"
#include "scripts/fence.hpp"
#include "sync/line.hpp"
#include "sync/ticket.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace latchkey::sync {
namespace {

constexpr redis::Verb fence_verb{.script = &scripts::fence, .name = "fence"};

bool is_outage(const std::exception_ptr& error) {
    try {
        std::rethrow_exception(error);
    } catch (const Unavailable&) {
        return true;
    } catch (const std::exception&) {
        return false;
    }
}

/// The step that is under way keeps it alive.
class Gathering final : public engine::Wait, public std::enable_shared_from_this<Gathering> {
public:
    Gathering(engine::Engine& engine, Lock::Objects mutexes, const HoldOptions& options,
              Duration timeout, engine::Completion<Grant> done)
        : engine_{engine}, mutexes_{std::from_range, mutexes}, options_{options},
          deadline_{redis::from_now(timeout)}, done_{std::move(done)} {}

    // Even a fixed lease renews for now, since the wait for the other parts must not use it up. A
    // turn is no good, as its later tokens could be lower than that of the whole.
    void take_next() {
        Claim claim{.object = mutexes_[parts_.size()], .options = options_, .alone = true};
        claim.options.renew = true;
        step_ = start_acquire(engine_, std::move(claim), time_left(), then(&Gathering::on_part));
    }

    void stop() override {
        finish(engine::Engine::stopped(*mutexes_.front()));
        if (const auto step = step_.lock()) {
            step->stop();
        }
    }

private:
    /// A completion may only pass its outcome on.
    template <class Value>
    engine::Completion<Value> then(void (Gathering::*next)(const engine::Outcome<Value>&)) {
        return [self = shared_from_this(), next](engine::Outcome<Value> outcome) {
            self->engine_.loop().defer(
                [self, next, outcome = std::move(outcome)] { (*self.*next)(outcome); });
        };
    }

    void on_part(const engine::Outcome<Grant>& outcome) {
        const Grant* const grant = std::get_if<Grant>(&outcome);
        if (grant != nullptr && *grant) {
            parts_.push_back(*grant);
        }
        if (!done_ || grant == nullptr) {
            finish(outcome);
        } else if (!*grant) {
            give_up();
        } else if (!intact()) {
            start_over();
        } else if (parts_.size() < mutexes_.size()) {
            take_next();
        } else {
            fence();
        }
    }

    // The token of the whole is the highest. On a cluster, the other names have ledgers and clocks
    // of their own, which could go on to give lower ones.
    void fence() {
        token_ = std::ranges::max(parts_, {}, &engine::Hold::token)->token();
        for (std::size_t index = 0; index < parts_.size(); ++index) {
            if (!options_.renew) {
                Ticket::behind(*parts_[index])->stop_renewing();
            }
            // The fence is answered after that last renewal, so the caller sees the full lease.
            if (!options_.renew || (engine_.clustered() && parts_[index]->token() < token_)) {
                ++fences_due_;
                engine::start_call(
                    engine_, mutexes_[index],
                    {.verb = &fence_verb,
                     .key = mutexes_[index],
                     .subject = engine_.next_subject(),
                     .fields = redis::Fields{}.add("token", static_cast<std::int64_t>(token_))},
                    then(&Gathering::on_fence));
            }
        }
        if (fences_due_ == 0) {
            finish(join());
        }
    }

    void on_fence(const engine::Outcome<engine::Answer>& outcome) {
        if (const auto* const error = std::get_if<std::exception_ptr>(&outcome)) {
            fence_error_ = *error;
        }
        if (--fences_due_ > 0 || !done_) {
            return;
        }
        const std::exception_ptr error = std::exchange(fence_error_, nullptr);
        if (error && (!is_outage(error) || time_left() <= Duration{})) {
            finish(error);
        } else if (error || !intact()) {
            start_over();
        } else {
            finish(join());
        }
    }

    void start_over() {
        if (time_left() <= Duration{}) {
            give_up();
            return;
        }
        join()->end(nullptr);
        take_next();
    }

    // "None" is to be true by the time that the caller hears it.
    void give_up() {
        if (parts_.empty()) {
            finish(Grant{});
        } else {
            join()->end(then(&Gathering::on_given_back));
        }
    }

    void on_given_back(const engine::Outcome<bool>& /*lasted*/) { finish(Grant{}); }

    void finish(engine::Outcome<Grant> outcome) {
        if (!parts_.empty()) {
            join()->end(nullptr);
        }
        if (done_) {
            std::exchange(done_, nullptr)(std::move(outcome));
        }
    }

    [[nodiscard]] Grant join() {
        return engine::JointHold::make(engine_, token_, std::exchange(parts_, {}));
    }

    [[nodiscard]] bool intact() const {
        return std::ranges::all_of(
            parts_, [](const Grant& part) { return part->remaining() > redis::Span::zero(); });
    }

    [[nodiscard]] Duration time_left() const {
        return deadline_ == redis::never ? Duration::forever()
                                         : Duration{deadline_ - redis::Clock::now()};
    }

    engine::Engine& engine_;
    std::vector<std::shared_ptr<const engine::Object>> mutexes_;
    HoldOptions options_;
    redis::Instant deadline_;
    engine::Completion<Grant> done_;
    std::weak_ptr<engine::Wait> step_;
    engine::JointHold::Parts parts_;
    std::uint64_t token_ = 0;
    std::size_t fences_due_ = 0;
    std::exception_ptr fence_error_;
};

} // namespace

std::shared_ptr<engine::Wait> start_gathering(engine::Engine& engine, Lock::Objects mutexes,
                                              const HoldOptions& options, Duration timeout,
                                              engine::Completion<Grant> done) {
    auto gathering =
        std::make_shared<Gathering>(engine, mutexes, options, timeout, std::move(done));
    gathering->take_next();
    return gathering;
}

} // namespace latchkey::sync
