#pragma once

#include "support/deployment.hpp"
#include "support/eventually.hpp"

#include <latchkey/client.hpp>
#include <latchkey/scheduler.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <string>
#include <vector>

namespace latchkey::test {

using namespace std::chrono_literals;

/// What jobs have told the test. Thread-safe.
template <class Item>
class Journal {
public:
    void add(Item item) {
        const std::scoped_lock lock{mutex_};
        items_.push_back(std::move(item));
    }
    [[nodiscard]] std::vector<Item> items() const {
        const std::scoped_lock lock{mutex_};
        return items_;
    }
    [[nodiscard]] std::size_t size() const {
        const std::scoped_lock lock{mutex_};
        return items_.size();
    }
    [[nodiscard]] bool reaches(std::size_t count) const {
        return eventually([&] { return size() >= count; });
    }

private:
    mutable std::mutex mutex_;
    std::vector<Item> items_;
};

inline void wait_for_stop(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any{}.wait(lock, stop, [] { return false; });
}

inline std::string what(const std::exception_ptr& error) {
    try {
        std::rethrow_exception(error);
    } catch (const std::exception& thrown) {
        return thrown.what();
    }
}

using Lines = std::vector<std::string>;

class JobTest : public ::testing::Test {
protected:
    /// One tick, as soon as the job is added.
    static constexpr FixedRate one_tick{24h};

    /// No tick while a test lasts.
    static Cron no_tick() { return Cron{"0 0 0 29 2 MON", "UTC"}; }

    /// A scheduler on a client of its own, which stops its jobs without grace.
    Scheduler replica(const std::string& url = {}) {
        return Scheduler{
            Client{url.empty() ? redis.url() : url},
            {.grace = 0s, .on_event = [this](const JobEvent& event) { events.add(event); }}};
    }

    /// A job that notes its run.
    Scheduler::Body note() {
        return [this](const latchkey::Run& run) { runs.add(run); };
    }

    /// A job that notes its run, and lasts until it is asked to stop.
    Scheduler::Body hang() {
        return [this](const latchkey::Run& run) {
            runs.add(run);
            wait_for_stop(run.stop_token);
        };
    }

    /// A recovery that notes the message of its error.
    auto note_recovery() {
        return [this](const latchkey::Run&, const std::exception_ptr& error) {
            recoveries.add(what(error));
        };
    }

    /// The history once it has `count` records, each like "2 failed" or "recovery succeeded".
    [[nodiscard]] Lines story(std::size_t count, std::string_view job = "job") const {
        EXPECT_TRUE(eventually([&] { return observer.history(job).size() >= count; }));
        Lines lines;
        for (const JobRecord& record : observer.history(job)) {
            lines.push_back((record.recovery ? "recovery" : std::to_string(record.attempt)) + " " +
                            std::string{to_string(record.outcome)});
        }
        return lines;
    }

    [[nodiscard]] bool comes_to_skip(std::string_view reason) const {
        return eventually([&] {
            return std::ranges::any_of(observer.history("job"), [&](const JobRecord& record) {
                return record.outcome == JobOutcome::skipped && record.error.contains(reason);
            });
        });
    }

    [[nodiscard]] bool comes_to_report(std::string_view text) const {
        return eventually([&] {
            return std::ranges::any_of(events.items(), [&](const JobEvent& event) {
                return to_string(event).contains(text);
            });
        });
    }

    Deployment redis;
    Client client{redis.url()};
    Scheduler observer{client};
    Journal<latchkey::Run> runs;
    Journal<std::string> recoveries;
    Journal<JobEvent> events;
};

} // namespace latchkey::test
