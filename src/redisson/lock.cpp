#include <latchkey/redisson.hpp>

#include "redisson/contender.hpp"
#include "sync/lock.hpp"

#include <stdexcept>
#include <utility>

namespace latchkey {
namespace redisson {
namespace {

constexpr redis::Verb lock_verb{.script = &scripts::redisson, .name = "lock", .grants = true};
constexpr redis::Verb renew_verb{.script = &scripts::redisson, .name = "renew"};
constexpr redis::Verb unlock_verb{.script = &scripts::redisson, .name = "unlock"};

/// How long a client that has unlocked leaves the lock to other processes' waiters. They have yet
/// to be woken, so without this a thread that locks in a loop would win every race.
constexpr std::chrono::milliseconds head_start{2};

/// A wait for the lock, then the hold, then its release.
class Locker final : public Contender {
public:
    Locker(engine::Engine& engine, std::shared_ptr<const Object> object, const HoldOptions& options,
           Duration timeout, engine::Completion<sync::Grant> done)
        : Contender{engine, std::move(object), options.lease, 1, timeout}, done_{std::move(done)},
          renews_{options.renew} {}

private:
    enum class Release : std::uint8_t { not_yet, sent, answered };

    void try_once() override {
        may_own_ = true;
        ask(lock_verb, target()->fields());
    }

    void refresh() override {
        if (!holding()) {
            Contender::refresh();
        } else if (renews_) {
            ask(renew_verb, target()->fields());
        } else {
            look(renew_verb, target()->fields());
        }
    }

    void on_answer(const engine::Answer& answer) override {
        if (holding()) {
            on_renewal(answer);
        } else if (!is_waiting()) {
            on_release(answer);
        } else if (answer.is("granted")) {
            on_grant(answer);
        } else {
            may_own_ = false;
            answer.is("busy") ? on_busy(std::chrono::milliseconds{answer.number(1)})
                              : on_error(target()->explain(answer));
        }
    }

    // Asking again starts the lease afresh.
    void on_grant(const engine::Answer& grant) {
        if (!(std::exchange(confirming_, true) ? is_usable(grant) : is_fresh(grant))) {
            recheck();
            return;
        }
        subscribe();
        end_wait(1);
        std::exchange(done_,
                      nullptr)(open_hold(static_cast<std::uint64_t>(grant.number(1)), grant));
    }

    void on_renewal(const engine::Answer& answer) {
        if (!answer.is("held")) {
            lose_hold();
        } else if (renews_) {
            extend_hold(answer);
        } else {
            keep_hold();
        }
    }

    void give_up(std::exception_ptr error) override {
        if (may_own_) {
            engine().submit(farewell(unlock_verb, target()->fields()));
        }
        end();
        std::exchange(done_, nullptr)(error ? engine::Outcome<sync::Grant>{std::move(error)}
                                            : sync::Grant{});
    }

    void on_hold_ended(bool /*intact*/, engine::Completion<bool> confirm) override {
        confirm_ = std::move(confirm);
        release_ = Release::sent;
        pause_line();
        deadline().set(redis::from_now(engine().settings().request_timeout));
        ask(unlock_verb, target()->fields());
    }

    // A renewal may still be under way, and is answered first.
    void on_release(const engine::Answer& answer) {
        if (has_replies_due()) {
            return;
        }
        release_ = Release::answered;
        report(answer.is("released") || (answer.is("gone") && answer.delivery.repeated));
        // This client is one of the listeners.
        if (answer.is("released") && answer.number(1) > 1) {
            deadline().set(redis::Clock::now() + head_start);
        } else {
            end();
        }
    }

    // The first message is of its own release, so the second shows that another has had a turn.
    void on_news() override {
        if (release_ == Release::not_yet) {
            recheck();
        } else if (++messages_since_release_ > 1 && release_ == Release::answered) {
            deadline().set(redis::Clock::now());
        }
    }

    void settle() override {
        if (release_ == Release::sent) {
            engine().submit(farewell(unlock_verb, target()->fields()));
            report(true);
        }
        end();
    }

    void report(bool lasted) {
        if (confirm_) {
            std::exchange(confirm_, nullptr)(lasted);
        }
    }

    engine::Completion<sync::Grant> done_;
    engine::Completion<bool> confirm_;
    int messages_since_release_ = 0;
    Release release_ = Release::not_yet;
    bool renews_;
    bool may_own_ = false;
    bool confirming_ = false;
};

struct LockState final : sync::Lock {
    LockState(std::shared_ptr<engine::Core> its_core, std::shared_ptr<const Object> its_target,
              const HoldOptions& its_options)
        : Lock{std::move(its_core)}, target{std::move(its_target)}, options{its_options} {}

    [[nodiscard]] Objects objects() const override { return {&named, 1}; }

    [[nodiscard]] std::shared_ptr<engine::Wait>
    start(engine::Engine& engine, Duration timeout,
          engine::Completion<sync::Grant> done) const override {
        return engine.start<Locker>(target, options, timeout, std::move(done));
    }

    std::shared_ptr<const Object> target;
    std::shared_ptr<const engine::Object> named = target;
    HoldOptions options;
};

const std::shared_ptr<const Object>& target_of(const sync::Lock& lock) {
    return dynamic_cast<const LockState&>(lock).target;
}

} // namespace
} // namespace redisson

RedissonLock Redisson::lock(std::string_view name, const HoldOptions& options) const {
    auto object = redisson::Object::make(*core_, redisson::Object::Kind::lock, name);
    object->check_lease(options.lease);
    if (options.fair) {
        throw std::invalid_argument{
            object->describe("it has no queue, so it cannot be fair; a native mutex can")};
    }
    return RedissonLock{std::make_shared<const redisson::LockState>(core_, object, options)};
}

bool RedissonLock::is_locked() const {
    return !holders().empty();
}

// Our own owners are "ID TOKEN SINCE PID HOST", and Java's are one word.
std::vector<Holder> RedissonLock::holders() const {
    const auto& object = redisson::target_of(state());
    const auto owner = call(*state().core, object, redisson::read_verb, object->fields());
    if (owner.is("missing")) {
        return {};
    }
    const std::chrono::milliseconds since{owner.number(3)};
    return {{.host = std::string{owner.host(owner.word(2).empty() ? 1 : 5)},
             .pid = owner.number(4),
             .since = std::chrono::system_clock::time_point{since},
             .token = static_cast<std::uint64_t>(owner.number(2)),
             .label = std::string{owner.label(5)}}};
}

bool RedissonLock::force_unlock() const {
    const auto& object = redisson::target_of(state());
    return call(*state().core, object, redisson::remove_verb, object->fields().add("message", 0))
        .is("done");
}

const std::string& RedissonLock::name() const noexcept {
    return state().object().name;
}

} // namespace latchkey
