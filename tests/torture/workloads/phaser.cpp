#include "torture/worker.hpp"

#include <latchkey/errors.hpp>

namespace latchkey::torture {
namespace {

/// Each phaser is joined for this long, so that one which breaks is soon replaced.
constexpr Time phaser_beat = 3s;
constexpr int most_phases_per_visit = 12;

/// One registration, from joining to leaving.
class Visit {
public:
    explicit Visit(const Worker& worker) : worker_{worker} {}

    bool take_part(Dice& dice) const {
        try {
            return join_and_work(dice);
        } catch (const LeaseLost& error) {
            worker_.journal.record("dropped", name_, {}, error.what());
        } catch (const Broken& error) {
            worker_.journal.record("spoilt", name_, {}, error.what());
            worker_.sleep((beat_ + 1) * phaser_beat - now());
        }
        return false;
    }

private:
    bool join_and_work(Dice& dice) const {
        PhaserOptions options{
            .terminate_when_empty = false, .lease = short_lease, .keep = retention};
        if (hooked_) {
            options.on_advance = [this](const Advance& advance) {
                note("hook", advance.phase, now());
                std::this_thread::sleep_for(10ms);
                note("hooked", advance.phase, now());
            };
        }
        worker_.journal.record("joining", name_); // so that faults know of it
        Registration party = worker_.client.phaser(name_, options).join(worker_.stop());
        for (int left = dice.below(most_phases_per_visit); left >= 0; --left) {
            work(party, dice);
            const std::int64_t next = step(party, dice).number;
            note("completed", next - 1, now());
        }
        work(party, dice);
        if (dice.one_in(2)) {
            party.arrive_and_deregister();
        }
        return true;
    }

    void work(const Registration& party, Dice& dice) const {
        worker_.sleep(dice.between(0ms, 100ms));
        // The clock is read first, so that a pause here cannot stretch what is claimed.
        const Time look = now();
        if (party.valid()) {
            note("working", party.phase(), look);
        }
    }

    Phase step(const Registration& party, Dice& dice) const {
        if (dice.one_in(3)) {
            party.arrive();
            return party.wait(worker_.stop());
        }
        // A timeout races with the last arrival, and the next call must not arrive again.
        const auto phase = party.arrive_and_wait_for(dice.between(0ms, 150ms), worker_.stop());
        return phase ? *phase : party.arrive_and_wait(worker_.stop());
    }

    void note(std::string_view kind, std::int64_t phase, Time time) const {
        // After that it may have expired, and been made anew.
        if (time < beat_ * phaser_beat + retention) {
            worker_.journal.record_at(
                time, kind, name_,
                {{"phase", phase}, {"asked", asked_}, {"has_hook", hooked_ ? 1 : 0}});
        }
    }

    const Worker& worker_;
    Time asked_ = now();
    std::int64_t beat_ = asked_ / phaser_beat;
    bool hooked_ = beat_ % 2 == 0;
    std::string name_ = "phaser-" + std::to_string(beat_);
};

void start_phaser(Worker& worker) {
    worker.repeat("phaser", [&worker](Dice& dice) { return Visit{worker}.take_part(dice); });
}

const Workload phaser_workload{"phaser", start_phaser};

} // namespace
} // namespace latchkey::torture
