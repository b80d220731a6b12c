#pragma once

#include "engine/engine.hpp"
#include "engine/object.hpp"
#include "redis/settings.hpp"

#include <latchkey/lease.hpp>

#include <atomic>
#include <future>
#include <memory>

namespace latchkey {
class Client;
}

namespace latchkey::engine {

/// What a `Client`, its handles and its leases share. It makes the engine on first use and anew in
/// a forked child, and sees releases out when it is destroyed or the program exits.
///
/// Nothing that the engine owns may own its core, or neither would ever end.
class Core : public std::enable_shared_from_this<Core> {
public:
    explicit Core(const ClientOptions& options);
    Core(const Core&) = delete;
    Core& operator=(const Core&) = delete;
    ~Core();

    [[nodiscard]] static const std::shared_ptr<Core>& of(const Client& client) noexcept;
    [[nodiscard]] static Hold* hold_of(const Lease& lease) noexcept { return lease.hold_.get(); }

    [[nodiscard]] Engine& engine();
    [[nodiscard]] const std::shared_ptr<const redis::Settings>& settings() const {
        return settings_;
    }

    [[nodiscard]] std::shared_ptr<const Object> object(std::string_view kind,
                                                       std::string_view name) const {
        return Object::make(settings_, kind, name);
    }
    /// Stands for the server itself. The nameless key is nobody's.
    [[nodiscard]] std::shared_ptr<const Object> server() const {
        return std::make_shared<const Object>(
            Object{redis::object_key(settings_->prefix, ""), "", "", settings_});
    }
    [[nodiscard]] Lease lease(std::shared_ptr<Hold> hold) {
        return {shared_from_this(), std::move(hold)};
    }

private:
    std::shared_ptr<const redis::Settings> settings_;
    std::atomic<Engine*> engine_ = nullptr;
    /// A callback thread shares this, and not the core, while it uses the engine. So the engine
    /// ends on its user's thread, before what the observer refers to.
    std::shared_ptr<std::promise<void>> presence_;
};

} // namespace latchkey::engine
