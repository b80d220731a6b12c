#pragma once

#include "engine/entry.hpp"
#include "redis/topics.hpp"
#include "redisson/object.hpp"

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>

namespace latchkey::redisson {

/// One caller's wait. Redisson's objects have no queue, so it tries again at each message on the
/// object's channel, and once more when its time is up. A subclass says how to try.
///
/// Of a client's callers who want the same, as a rule only the first is awake and tries. So a
/// message costs one request however many wait, and they are served in order.
class Contender : public engine::Entry, public engine::Wait, private redis::Listener {
public:
    void stop() final;

protected:
    static constexpr std::size_t everyone = std::numeric_limits<std::size_t>::max();

    /// `amount` tells apart those who wait for different things. A timeout of zero only tries.
    Contender(engine::Engine& engine, std::shared_ptr<const Object> object, Duration lease,
              std::int64_t amount, Duration timeout);

    /// Sends one request. Its answer must lead to `on_busy`, `on_error` or `end_wait`.
    virtual void try_once() = 0;
    /// The wait has failed: with this error, or with none if its time is up.
    virtual void give_up(std::exception_ptr error) = 0;
    /// After the wait, `deadline` has come or a request has failed. It must lead to `end`.
    virtual void settle() { end(); }

    void refresh() override;
    void on_error(std::exception_ptr error) final;
    void on_hold_ended(bool /*intact*/, engine::Completion<bool> /*confirm*/) override {}
    void on_news() override { recheck(); }

    void on_busy(std::chrono::milliseconds changes_within);
    /// Leaves the line, and has as many others try as there may be `room` for.
    void end_wait(std::size_t room);
    [[nodiscard]] bool is_waiting() const { return waiting_; }

    /// Only once a request has been answered, which shows that the ACL allows it.
    void subscribe();
    /// Until `end`, this client's callers who want the same do not try, unless their time is up.
    void pause_line();
    /// Takes the place of `retire`.
    void end();

    [[nodiscard]] const std::shared_ptr<const Object>& target() const { return target_; }
    [[nodiscard]] redis::Timer& deadline() { return deadline_; }

private:
    /// By subject, which is the order of arrival.
    using Contenders = std::map<std::uint64_t, Contender*>;
    struct Line {
        Contenders awake;
        Contenders asleep;
        int pauses = 0;
    };
    /// By kind, key and amount.
    using Lines = std::map<std::tuple<std::string_view, std::string, std::int64_t>, Line>;

    Line& enter_line();
    void leave_line();
    void on_deadline();
    void fail(std::exception_ptr error, std::size_t room);

    std::shared_ptr<const Object> target_;
    std::int64_t amount_;
    Lines::iterator line_;
    redis::Timer deadline_;
    bool last_try_;
    bool waiting_ = true;
    bool pausing_ = false;
};

} // namespace latchkey::redisson
