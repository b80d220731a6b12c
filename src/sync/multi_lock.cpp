#include <latchkey/multi_lock.hpp>

#include "sync/gathering.hpp"
#include "sync/lock.hpp"

#include <latchkey/client.hpp>

#include <set>
#include <stdexcept>
#include <utility>

namespace latchkey {
namespace {

struct Bundle final : sync::Lock {
    Bundle(std::shared_ptr<engine::Core> its_core, const std::vector<std::string>& names,
           const HoldOptions& its_options)
        : Lock{std::move(its_core)}, options{its_options} {
        if (names.empty()) {
            throw std::invalid_argument{"a multi-lock needs at least one name"};
        }
        for (const std::string_view name : std::set<std::string_view>(std::from_range, names)) {
            mutexes.push_back(core->object("mutex", name));
        }
        mutexes.front()->check_lease(options.lease);
    }

    [[nodiscard]] Objects objects() const override { return mutexes; }

    [[nodiscard]] std::shared_ptr<engine::Wait>
    start(engine::Engine& engine, Duration timeout,
          engine::Completion<sync::Grant> done) const override {
        return sync::start_gathering(engine, mutexes, options, timeout, std::move(done));
    }

    std::vector<std::shared_ptr<const engine::Object>> mutexes;
    HoldOptions options;
};

} // namespace

MultiLock Client::multi_lock(const std::vector<std::string>& names,
                             const MutexOptions& options) const {
    return MultiLock{std::make_shared<const Bundle>(core_, names, options)};
}

MultiLock::MultiLock(std::shared_ptr<const sync::Lock> lock) noexcept : Lockable{std::move(lock)} {}

std::vector<std::string> MultiLock::names() const {
    std::vector<std::string> names;
    for (const auto& object : state().objects()) {
        names.push_back(object->name);
    }
    return names;
}

} // namespace latchkey
