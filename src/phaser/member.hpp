#pragma once

#include "phaser/state.hpp"
#include "sync/attendance.hpp"

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string_view>
#include <thread>
#include <vector>

namespace latchkey::sync {

/// What is behind one `Registration`. Joining is an attendance that ends in a hold. From then on
/// each renewal tells the member its state, which may be a call to run the hook.
class Member final : public Attendance {
public:
    using Done = engine::Completion<Verdict>;

    Member(engine::Engine& engine, const std::shared_ptr<const PhaserState>& phaser,
           Duration timeout, Done done);

    // These need the loop's lock.

    /// Makes a new arrival if `arrives`, and waits for the phase of the last one.
    std::shared_ptr<engine::Wait> start_wait(bool arrives, Duration timeout, Done done);
    /// Both complete with the phase of the arrival, or with the phaser's last.
    void start_arrival(Done done);
    void start_deregistration(Done done);

    // These take it themselves, or need none.

    /// Ends the registration, after the hook if that runs. Returns what a hook threw.
    std::exception_ptr quit();

    [[nodiscard]] bool inherited() const noexcept;
    [[nodiscard]] bool valid() const noexcept;
    [[nodiscard]] std::stop_token stop_token() const;
    [[nodiscard]] std::int64_t due() const noexcept { return due_; }

private:
    void refresh() override;
    void on_answer(const engine::Answer& answer) override;
    void on_hold_ended(bool intact, engine::Completion<bool> confirm) override;

    void on_answer_to_join(const engine::Answer& answer);
    void ask_for_hook();
    void call(const redis::Verb& verb, redis::Fields fields, Done done);
    void heed(const engine::Answer& state);
    void run_hook(const engine::Answer& call);
    void on_hook_returned(std::string_view outcome, std::exception_ptr error);
    void on_arrival_ended(std::int64_t phase, const engine::Outcome<Verdict>& outcome);
    void end(engine::Outcome<Verdict> fate);

    /// What every call ends with, once the registration has.
    [[nodiscard]] engine::Outcome<Verdict> fate() const;
    [[nodiscard]] redis::Fields hook_report() const;
    [[nodiscard]] std::shared_ptr<Member> self();

    /// Weak, because the hook may own the client.
    std::weak_ptr<const PhaserState> phaser_;
    std::shared_ptr<const engine::Object> object_;
    /// Set once, before the join completes.
    std::shared_ptr<engine::Hold> standing_;
    std::optional<engine::Outcome<Verdict>> fate_;
    std::vector<std::weak_ptr<Attendance>> waits_;

    std::atomic<std::int64_t> due_ = 0;
    /// The phase of the last arrival that was sent.
    std::optional<std::int64_t> arrived_;

    bool hooked_;
    /// The last phase whose hook ran here, and how that ended.
    std::optional<std::int64_t> began_;
    std::optional<std::string_view> acted_;
    std::exception_ptr hook_error_;
    std::atomic<std::thread::id> hook_thread_;
    bool quitting_ = false;
    engine::Completion<bool> on_quit_;
};

} // namespace latchkey::sync
