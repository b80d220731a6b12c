#include "engine/herald.hpp"

#include <latchkey/sleep.hpp>

#include <deque>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

namespace latchkey::engine {

struct Herald::Backlog {
    Observer observer;
    std::mutex mutex;
    std::deque<ClientEvent> events;
    /// Set while events are being delivered, and stopped when none is left.
    std::optional<std::stop_source> delivery;
    bool finished = false;

    void deliver() {
        std::unique_lock lock{mutex};
        while (!events.empty()) {
            const ClientEvent event = std::move(events.front());
            events.pop_front();
            lock.unlock();
            try {
                observer(event);
            } catch (...) { // NOLINT(bugprone-empty-catch): there is nowhere else to report it
            }
            lock.lock();
        }
        std::exchange(delivery, std::nullopt)->request_stop();
    }

    void count_as_dropped(std::uint64_t count) {
        if (events.empty() || !std::holds_alternative<EventsDropped>(events.back())) {
            events.emplace_back(EventsDropped{});
        }
        std::get<EventsDropped>(events.back()).count += count;
    }
};

Herald::Herald(Observer observer, Duration patience)
    : backlog_{std::make_shared<Backlog>()}, patience_{patience} {
    backlog_->observer = std::move(observer);
}

void Herald::post(ClientEvent event) {
    const std::scoped_lock lock{backlog_->mutex};
    if (backlog_->finished) {
        return;
    }
    if (backlog_->events.size() < max_waiting_events) {
        backlog_->events.push_back(std::move(event));
    } else {
        backlog_->count_as_dropped(1);
    }
    if (!backlog_->delivery) {
        backlog_->delivery.emplace();
        thread_.post([backlog = backlog_] { backlog->deliver(); });
    }
}

void Herald::flush() const {
    if (includes_this_thread()) {
        return;
    }
    std::unique_lock lock{backlog_->mutex};
    if (const auto delivery = backlog_->delivery) {
        lock.unlock();
        sleep_for(patience_, delivery->get_token());
    }
}

void Herald::finish() {
    flush();
    std::unique_lock lock{backlog_->mutex};
    backlog_->finished = true;
    const auto late = std::exchange(backlog_->events, {});
    if (includes_this_thread()) {
        return;
    }
    for (const ClientEvent& event : late) {
        const auto* const gap = std::get_if<EventsDropped>(&event);
        backlog_->count_as_dropped(gap != nullptr ? gap->count : 1);
    }
    lock.unlock();
    thread_.wait();
}

} // namespace latchkey::engine
