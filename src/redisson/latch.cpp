#include <latchkey/redisson.hpp>

#include "engine/errand.hpp"
#include "redisson/contender.hpp"

#include <latchkey/limits.hpp>

#include <utility>

namespace latchkey {
namespace redisson {
namespace {

constexpr redis::Verb count_down_verb{
    .script = &scripts::redisson, .name = "count_down", .recorded = true};

/// What Java's waiters take for "the count is not zero".
constexpr std::int64_t new_count_message = 1;

class Onlooker final : public Contender {
public:
    Onlooker(engine::Engine& engine, std::shared_ptr<const Object> object, Duration timeout,
             engine::Completion<bool> done)
        : Contender{engine, std::move(object), default_lease, 0, timeout}, done_{std::move(done)} {}

private:
    void try_once() override { look(read_verb, target()->fields()); }

    // The others look for themselves, as some may have come after this request was sent.
    void on_answer(const engine::Answer& answer) override {
        if (!answer.is("found") && !answer.is("missing")) {
            on_error(target()->explain(answer));
        } else if (answer.number(1) > 0) {
            on_busy(lease());
        } else {
            end_wait(everyone);
            end();
            done_(true);
        }
    }

    void give_up(std::exception_ptr error) override {
        end();
        done_(error ? engine::Outcome<bool>{std::move(error)} : false);
    }

    engine::Completion<bool> done_;
};

struct Looking {
    using Raw = bool;

    std::shared_ptr<engine::Wait> start(engine::Engine& engine,
                                        engine::Completion<bool> done) const {
        return engine.start<Onlooker>(object, timeout, std::move(done));
    }
    static bool finish(bool open) { return open; }

    std::shared_ptr<engine::Core> core;
    std::shared_ptr<const Object> object;
    Duration timeout;
};

} // namespace
} // namespace redisson

RedissonLatch Redisson::latch(std::string_view name) const {
    return {core_, name};
}

RedissonLatch::RedissonLatch(std::shared_ptr<engine::Core> core, std::string_view name)
    : core_{std::move(core)},
      object_{redisson::Object::make(*core_, redisson::Object::Kind::latch, name)} {}

bool RedissonLatch::try_set_count(std::int64_t count) const {
    object_->check_count("the count", count);
    auto fields =
        object_->fields().add("number", count).add("message", redisson::new_count_message);
    return call(*core_, object_, redisson::create_verb, fields).is("done");
}

void RedissonLatch::count_down() const {
    call(*core_, object_, redisson::count_down_verb, object_->fields());
}

void RedissonLatch::wait(const std::stop_token& stop) const {
    static_cast<void>(wait_for(Duration::forever(), stop));
}

bool RedissonLatch::try_wait() const {
    return count() <= 0;
}

bool RedissonLatch::wait_for(Duration timeout, const std::stop_token& stop) const {
    return engine::run(redisson::Looking{core_, object_, timeout}, stop);
}

Operation<void> RedissonLatch::async_wait() const {
    return engine::untimed(redisson::Looking{core_, object_, Duration::forever()});
}

Operation<bool> RedissonLatch::async_wait_for(Duration timeout) const {
    return engine::operation(redisson::Looking{core_, object_, timeout});
}

std::int64_t RedissonLatch::count() const {
    return call(*core_, object_, redisson::read_verb, object_->fields()).number(1);
}

bool RedissonLatch::remove() const {
    auto fields = object_->fields().add("message", redisson::new_count_message);
    return call(*core_, object_, redisson::remove_verb, fields).is("done");
}

const std::string& RedissonLatch::name() const noexcept {
    return object_->name;
}

} // namespace latchkey
