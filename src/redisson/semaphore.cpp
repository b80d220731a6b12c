#include <latchkey/redisson.hpp>

#include "engine/errand.hpp"
#include "redisson/contender.hpp"

#include <latchkey/limits.hpp>

#include <algorithm>
#include <utility>

namespace latchkey {
namespace redisson {
namespace {

constexpr redis::Verb take_verb{.script = &scripts::redisson, .name = "take", .recorded = true};
constexpr redis::Verb add_verb{.script = &scripts::redisson, .name = "add", .recorded = true};
constexpr redis::Verb drain_verb{.script = &scripts::redisson, .name = "drain", .recorded = true};

/// As long as a recorded request may be repeated.
constexpr std::chrono::minutes longest_settling{5};

void return_permits(engine::Engine& engine, const std::shared_ptr<const Object>& object,
                    std::int64_t permits) {
    engine.submit({.verb = &add_verb,
                   .key = object,
                   .subject = engine.next_subject(),
                   .fields = object->fields().add("number", permits),
                   .keep_until = redis::Clock::now() + longest_settling});
}

/// Permits have no owner, so only the answer to a try tells whether there are any to give back. It
/// stays for that answer after its caller has gone.
class Taker final : public Contender {
public:
    Taker(engine::Engine& engine, const std::shared_ptr<const Object>& object, std::int64_t permits,
          Duration timeout, engine::Completion<bool> done)
        : Contender{engine, object, default_lease, permits, timeout}, permits_{permits},
          done_{std::move(done)} {}

private:
    void try_once() override { ask_anew(take_verb, target()->fields().add("number", permits_)); }

    void on_answer(const engine::Answer& answer) override {
        if (!is_waiting()) {
            if (answer.is("taken") && permits_ > 0) {
                return_permits(engine(), target(), permits_);
            }
            end();
        } else if (answer.is("taken")) {
            const std::int64_t room = answer.number(1) / std::max<std::int64_t>(permits_, 1);
            end_wait(static_cast<std::size_t>(room));
            end();
            done_(true);
        } else {
            answer.is("busy") ? on_busy(lease()) : on_error(target()->explain(answer));
        }
    }

    void give_up(std::exception_ptr error) override {
        has_replies_due() ? deadline().set(redis::Clock::now() + longest_settling) : end();
        std::exchange(done_, nullptr)(error ? engine::Outcome<bool>{std::move(error)} : false);
    }

    std::int64_t permits_;
    engine::Completion<bool> done_;
};

struct Taking {
    using Raw = bool;

    Taking(std::shared_ptr<engine::Core> its_core, std::shared_ptr<const Object> its_object,
           std::int64_t its_permits, Duration its_timeout)
        : core{std::move(its_core)}, object{std::move(its_object)}, permits{its_permits},
          timeout{its_timeout} {
        object->check_count("the number of permits to take", permits, 0);
    }

    std::shared_ptr<engine::Wait> start(engine::Engine& engine,
                                        engine::Completion<bool> done) const {
        return engine.start<Taker>(object, permits, timeout, std::move(done));
    }
    static bool finish(bool taken) { return taken; }
    void give_back(engine::Engine& engine) const { return_permits(engine, object, permits); }

    std::shared_ptr<engine::Core> core;
    std::shared_ptr<const Object> object;
    std::int64_t permits;
    Duration timeout;
};

} // namespace
} // namespace redisson

RedissonSemaphore Redisson::semaphore(std::string_view name) const {
    return {core_, name};
}

RedissonSemaphore::RedissonSemaphore(std::shared_ptr<engine::Core> core, std::string_view name)
    : core_{std::move(core)},
      object_{redisson::Object::make(*core_, redisson::Object::Kind::semaphore, name)} {}

bool RedissonSemaphore::try_set_permits(std::int64_t permits, std::optional<Duration> ttl) const {
    object_->check_count("the number of permits", permits, 0);
    if (ttl) {
        object_->check_retention("ttl", *ttl);
    }
    auto fields = object_->fields().add("number", permits).add("message", permits).add("ttl", ttl);
    return call(*core_, object_, redisson::create_verb, fields).is("done");
}

void RedissonSemaphore::acquire(std::int64_t permits, const std::stop_token& stop) const {
    static_cast<void>(try_acquire_for(Duration::forever(), permits, stop));
}

bool RedissonSemaphore::try_acquire(std::int64_t permits) const {
    return try_acquire_for(Duration{}, permits);
}

bool RedissonSemaphore::try_acquire_for(Duration timeout, std::int64_t permits,
                                        const std::stop_token& stop) const {
    return engine::run(redisson::Taking{core_, object_, permits, timeout}, stop);
}

Operation<void> RedissonSemaphore::async_acquire(std::int64_t permits) const {
    return engine::untimed(redisson::Taking{core_, object_, permits, Duration::forever()});
}

Operation<bool> RedissonSemaphore::async_try_acquire_for(Duration timeout,
                                                         std::int64_t permits) const {
    return engine::operation(redisson::Taking{core_, object_, permits, timeout});
}

void RedissonSemaphore::release(std::int64_t permits) const {
    object_->check_count("the number of permits to release", permits, 0);
    if (permits > 0) {
        add_permits(permits);
    }
}

void RedissonSemaphore::add_permits(std::int64_t permits) const {
    object_->check_count("the number of permits to add", permits, -limits::max_count);
    call(*core_, object_, redisson::add_verb, object_->fields().add("number", permits));
}

std::int64_t RedissonSemaphore::drain_permits() const {
    return call(*core_, object_, redisson::drain_verb, object_->fields()).number(1);
}

std::int64_t RedissonSemaphore::available() const {
    return call(*core_, object_, redisson::read_verb, object_->fields()).number(1);
}

bool RedissonSemaphore::remove() const {
    return call(*core_, object_, redisson::remove_verb, object_->fields()).is("done");
}

const std::string& RedissonSemaphore::name() const noexcept {
    return object_->name;
}

} // namespace latchkey
