#pragma once

#include "family/fixture.hpp"
#include "redis/keyspace.hpp"

#include <string>
#include <string_view>

namespace latchkey::test {

class Inspection : public Family {
protected:
    /// Throws if there is no such object.
    [[nodiscard]] ObjectInfo seen(std::string_view name, Detail detail = Detail::full) const {
        return other.describe(name, detail).value();
    }

    [[nodiscard]] bool comes_to_have_waiters(std::string_view name, std::int64_t count) const {
        return eventually([&] {
            const auto object = other.describe(name, Detail::summary);
            return object && object->waiter_count == count;
        });
    }

    [[nodiscard]] Client labelled(const std::string& label) const {
        return redis.client({.label = label});
    }
};

/// Asynchronous waits, which end with it. Each gives back at once what it is granted.
class Crowd {
public:
    Crowd() = default;
    Crowd(const Crowd&) = delete;
    Crowd& operator=(const Crowd&) = delete;
    ~Crowd() {
        stop_.request_stop();
        EXPECT_TRUE(eventually([this] { return alive_.use_count() == 1; }));
    }

    template <class Value>
    void add(Operation<Value> wait) {
        std::move(wait).start([alive = alive_](const auto&) {}, stop_.get_token());
    }

private:
    std::stop_source stop_;
    std::shared_ptr<int> alive_ = std::make_shared<int>();
};

inline std::string key_of(std::string_view name) {
    return redis::object_key("latchkey", name).text;
}

} // namespace latchkey::test
