#include "engine/engine.hpp"

#include "engine/call.hpp"
#include "engine/entry.hpp"

#include <latchkey/text.hpp>

#include <fmt/core.h>

#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>
#include <ranges>

namespace latchkey::engine {
namespace {

using namespace std::chrono_literals;
using redis::Span;

redis::Identity make_identity() {
    std::random_device random;
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    return {.id = fmt::format("{:08x}{:08x}{:04x}", random(), random(), random() & 0xFFFFU),
            .process = fmt::format("{} {}", getpid(), printable(host.data()))};
}

} // namespace

Engine::Engine(std::shared_ptr<const redis::Settings> settings, std::weak_ptr<void> owner)
    : settings_{std::move(settings)}, owner_{std::move(owner)}, identity_{make_identity()},
      pipeline_{loop_, *settings_, identity_},
      subscriber_{loop_,
                  *settings_,
                  redis::channel_name(redis::ledger_key(settings_->prefix), identity_.id),
                  {.on_subscribed = [this] { recheck_all(); },
                   .on_message = [this](std::string_view message) { on_message(message); }}},
      driver_{loop_, [this] { return pipeline_.has_backlog(); }} {}

Engine::~Engine() = default;

Answer Engine::call(const std::shared_ptr<const Object>& object, const redis::Verb& verb,
                    redis::Fields fields) {
    return block<Answer>([&](Completion<Answer> done) {
        start_call(
            *this, object,
            {.verb = &verb, .key = object, .subject = next_subject(), .fields = std::move(fields)},
            std::move(done));
    });
}

void Engine::drain() {
    Completion<bool> done;
    redis::Timer limit{loop_, [this] { pipeline_.end_drain(); }};
    block<bool>([&](Completion<bool> completion) {
        done = std::move(completion);
        limit.set(redis::from_now(std::min<Duration>(settings_->request_timeout, 2s)));
        pipeline_.drain([&] {
            limit.cancel();
            done(true);
        });
    });
}

void Engine::mark_inherited() noexcept {
    inherited_ = true;
    for (const int socket : loop_.sockets()) {
        close(socket);
    }
}

void Engine::notify(std::function<void()> callback, std::function<void()> afterwards) {
    callbacks_.post(
        [this, owner = owner_, callback = std::move(callback), then = std::move(afterwards)] {
            callback();
            if (const auto alive = owner.lock(); alive && !inherited()) {
                const redis::Loop::Guard guard{loop_};
                then();
            }
        });
}

Span Engine::grace() const {
    if (!pipeline_.ever_connected()) {
        return settings_->request_timeout.value();
    }
    // While the server is down, just long enough for one more attempt to connect.
    return std::min<Span>(pipeline_.down() ? 300ms : 1s, settings_->request_timeout.value());
}

std::exception_ptr Engine::unavailable(const Object& object) const {
    return object.error(pipeline_.trouble().value_or(redis::passing("it did not answer in time")));
}

std::exception_ptr Engine::stopped(const Object& object) {
    return object.error<Stopped>("the wait was stopped");
}

void Engine::adopt(const std::shared_ptr<Entry>& entry) {
    entries_.emplace(entry->subject(), entry);
    entry->recheck();
    subscriber_.start();
}

void Engine::forget(const Entry& entry) {
    if (auto node = entries_.extract(entry.subject())) {
        loop_.discard(std::move(node.mapped()));
    }
}

// Grows with the number of waits, so that a client sends at most about a thousand a second.
Span Engine::recheck_interval() const {
    const auto waits = static_cast<std::int64_t>(entries_.size()) - holds_;
    return 750ms * (1 + (waits / 750));
}

// Lines are "client:subject stamp answer". Anything else is someone else's, and is passed over.
void Engine::on_message(std::string_view message) {
    for (const auto part : std::views::split(message, '\n')) {
        std::string_view text{part.begin(), part.end()};
        if (!text.starts_with(identity_.id) || text.size() == identity_.id.size()) {
            continue;
        }
        const Answer line{.text = std::string{text.substr(identity_.id.size() + 1)}};
        const auto entry = entries_.find(static_cast<std::uint64_t>(line.number(0)));
        const std::int64_t stamp = line.number(1);
        if (entry != entries_.end() && stamp >= 0 && stamp <= redis::to_wire(redis::Clock::now())) {
            entry->second->on_push({.text = std::string{line.rest(2)},
                                    .delivery = {.sent = redis::from_wire(stamp)},
                                    .pushed = true});
        }
    }
}

// In the order of their making, so that waiters whom the server has forgotten queue up as before.
void Engine::recheck_all() {
    const std::map<std::uint64_t, std::shared_ptr<Entry>> ordered{entries_.begin(), entries_.end()};
    for (const auto& entry : ordered | std::views::values) {
        entry->recheck();
    }
}

} // namespace latchkey::engine
