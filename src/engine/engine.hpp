#pragma once

#include "engine/answer.hpp"
#include "engine/callbacks.hpp"
#include "engine/driver.hpp"
#include "engine/herald.hpp"
#include "engine/object.hpp"
#include "engine/wait.hpp"
#include "redis/loop.hpp"
#include "redis/router.hpp"

#include <latchkey/errors.hpp>

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <typeindex>
#include <unordered_map>
#include <utility>

namespace latchkey::engine {

class Entry;

/// A client as one process has it: the loop, the connections, and all that is held or awaited.
class Engine {
public:
    /// The engine does not end while `owner` can be locked.
    Engine(std::shared_ptr<const redis::Settings> settings, std::weak_ptr<void> owner);
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    ~Engine();

    // These take the loop's lock themselves.

    /// Calls `begin` with a completion, under the lock, and blocks until that is called.
    template <class Value, class Begin>
    Value block(Begin&& begin);

    /// The same for a `begin` that returns a `std::shared_ptr<Wait>`, which `stop` stops.
    template <class Value, class Begin>
    Value block(const std::stop_token& stop, Begin&& begin);

    /// The same, but throws `Stopped` without beginning if `stop` is stopped already.
    template <class Value, class Begin>
    Value block(const Object& object, const std::stop_token& stop, Begin&& begin);

    /// Stops the wait, if it is under way. `wait` is read under the lock.
    void stop(const std::weak_ptr<Wait>& wait);

    /// One request that is not a wait, made again while the server is still looking for the dead
    /// and answers `again SINCE`. Throws `Unavailable` or `Misconfigured`.
    Answer call(const std::shared_ptr<const Object>& object, const redis::Verb& verb,
                const redis::Fields& fields = {});

    /// Where the object's requests last went.
    [[nodiscard]] redis::Endpoint primary_of(const Object& object);

    /// Waits a short while for releases that are still on their way.
    void drain();

    // These need no lock.

    [[nodiscard]] redis::Loop& loop() { return loop_; }
    [[nodiscard]] const redis::Settings& settings() const { return *settings_; }
    /// They keep a thread, for others to lean on.
    [[nodiscard]] const Callbacks& callbacks() const { return callbacks_; }

    /// True in a forked child, where the engine is the parent's and must not be used or destroyed.
    [[nodiscard]] bool inherited() const noexcept { return inherited_; }
    void mark_inherited() noexcept;

    /// Ask before making an event, so that a client with no observer pays for none.
    [[nodiscard]] bool observed() const { return herald_.has_value(); }
    void report(ClientEvent event);
    /// Gives the observer a short while to catch up.
    void flush_events() const;

    // These need the lock.

    /// Makes an `Entry` and has it send its first request.
    template <class Kind, class... Arguments>
    std::shared_ptr<Kind> start(Arguments&&... arguments) {
        auto entry = std::make_shared<Kind>(*this, std::forward<Arguments>(arguments)...);
        adopt(entry);
        return entry;
    }

    /// This engine's one `State`, for what a primitive shares between its callers.
    template <class State>
    State& shared() {
        auto& state = shared_[typeid(State)];
        if (!state) {
            state = std::make_shared<State>();
        }
        return *static_cast<State*>(state.get());
    }

    [[nodiscard]] Driver& driver() { return driver_; }
    [[nodiscard]] bool clustered() const { return session_.clustered; }
    void submit(redis::Request&& request);
    [[nodiscard]] std::uint64_t next_subject() { return ++last_subject_; }

    /// Runs users' stop callbacks on another thread, and then `afterwards` under the lock.
    void notify(std::function<void()> callback, std::function<void()> afterwards) {
        post(callbacks_, std::move(callback), std::move(afterwards));
    }
    /// The same for code that may take long, and so must not have the thread that is kept for
    /// those.
    void run_hook(std::function<void()> hook, std::function<void()> afterwards) {
        post(hooks_, std::move(hook), std::move(afterwards));
    }

    /// How long a wait whose time is up may still await the server's last word, which is what tells
    /// "busy" from "unavailable".
    [[nodiscard]] redis::Span grace(const Object& object) const;
    /// Before then, the object's server is too young for its grants to be taken.
    [[nodiscard]] redis::Instant grants_from(const Object& object, Duration lease) const;
    [[nodiscard]] std::exception_ptr unavailable(const Object& object) const;
    [[nodiscard]] static std::exception_ptr stopped(const Object& object);

private:
    friend class Entry;

    template <class Value>
    struct Blocked {
        Sleeper sleeper;
        Outcome<Value> outcome;

        Completion<Value> completion(Driver& driver) {
            return [this, &driver](Outcome<Value> result) {
                outcome = std::move(result);
                driver.wake(sleeper);
            };
        }
        Value take() {
            if (outcome.index() == 0) {
                std::rethrow_exception(std::get<0>(outcome));
            }
            return std::get<1>(std::move(outcome));
        }
    };

    void post(Callbacks& threads, std::function<void()> callback, std::function<void()> afterwards);
    void adopt(const std::shared_ptr<Entry>& entry);
    void forget(const Entry& entry);
    void count_holds(int change) { router_.count_holds(change); }
    void count_waits(int change) { waits_ += change; }
    [[nodiscard]] bool trusts(const Answer& push, const Object& object, Duration lease) const;
    [[nodiscard]] redis::Span recheck_interval() const;
    void on_message(std::string_view message);
    void recheck(const redis::Groups& groups);

    std::shared_ptr<const redis::Settings> settings_;
    std::weak_ptr<void> owner_;
    std::optional<Herald> herald_;
    redis::Loop loop_;
    redis::Session session_;
    redis::Router router_;
    Callbacks callbacks_;
    Callbacks hooks_{Callbacks::unlimited, "latchkey-hook"};
    std::map<std::type_index, std::shared_ptr<void>> shared_;
    std::unordered_map<std::uint64_t, std::shared_ptr<Entry>> entries_;
    std::uint64_t last_subject_ = 0;
    std::int64_t waits_ = 0;
    std::atomic<bool> inherited_ = false;
    /// Last, so that its thread ends before anything that it uses.
    Driver driver_;
};

template <class Value, class Begin>
Value Engine::block(Begin&& begin) {
    Blocked<Value> blocked;
    {
        redis::Loop::Guard guard{loop_};
        std::forward<Begin>(begin)(blocked.completion(driver_));
        driver_.sleep(guard, blocked.sleeper);
    }
    return blocked.take();
}

template <class Value, class Begin>
Value Engine::block(const std::stop_token& stop, Begin&& begin) {
    std::weak_ptr<Wait> wait;
    const std::stop_callback on_stop{stop, [this, &wait] { this->stop(wait); }};
    return block<Value>(
        [&](Completion<Value> done) { wait = std::forward<Begin>(begin)(std::move(done)); });
}

template <class Value, class Begin>
Value Engine::block(const Object& object, const std::stop_token& stop, Begin&& begin) {
    return block<Value>(stop, [&](Completion<Value> done) -> std::shared_ptr<Wait> {
        if (stop.stop_requested()) {
            done(stopped(object));
            return nullptr;
        }
        return std::forward<Begin>(begin)(std::move(done));
    });
}

} // namespace latchkey::engine
