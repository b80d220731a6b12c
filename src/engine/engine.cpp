#include "engine/engine.hpp"

#include "engine/call.hpp"
#include "engine/entry.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>
#include <ranges>

namespace latchkey::engine {
namespace {

using namespace std::chrono_literals;
using redis::Span;

redis::Session make_session(redis::Loop& loop, const redis::Settings& settings) {
    std::random_device random;
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    return {.loop = loop,
            .settings = settings,
            .id = fmt::format("{:08x}{:08x}{:04x}", random(), random(), random() & 0xFFFFU),
            .process = fmt::format("{} {}{}{}", getpid(), printable(host.data()),
                                   settings.label.empty() ? "" : "\t", printable(settings.label))};
}

} // namespace

Engine::Engine(std::shared_ptr<const redis::Settings> settings, std::weak_ptr<void> owner)
    : settings_{std::move(settings)}, owner_{std::move(owner)},
      session_{make_session(loop_, *settings_)},
      router_{session_,
              {.on_stale = [this](const redis::Groups& groups) { recheck(groups); },
               .on_message = [this](std::string_view message) { on_message(message); }}},
      driver_{loop_,
              {.has_backlog = [this] { return router_.has_backlog(); },
               .has_holds = [this] { return session_.holds > 0; }},
              settings_->endpoints.front().is_local()} {
    // A holder must be told of its loss even when the system has no thread to spare.
    callbacks_.keep_a_thread();
    hooks_.lean_on(callbacks_);
    if (settings_->observer) {
        const redis::Loop::Guard guard{loop_};
        herald_.emplace(settings_->observer, settings_->request_timeout).keep_a_thread();
        session_.report = [this](ClientEvent event) { report(std::move(event)); };
    }
}

Engine::~Engine() {
    if (herald_) {
        herald_->finish();
    }
}

Answer Engine::call(const std::shared_ptr<const Object>& object, const redis::Verb& verb,
                    const redis::Fields& fields) {
    const auto ask = [&](const redis::Fields& asked) {
        return block<Answer>([&](Completion<Answer> done) {
            start_call(*this, object,
                       {.verb = &verb, .key = object, .subject = next_subject(), .fields = asked},
                       std::move(done));
        });
    };
    Answer answer = ask(fields);
    while (answer.is("again")) {
        answer = ask(redis::Fields{fields}.add("since", answer.number(1)));
    }
    return answer;
}

// A forked child can stop a token that its parent was waiting with.
void Engine::stop(const std::weak_ptr<Wait>& wait) {
    if (!inherited()) {
        const redis::Loop::Guard guard{loop_};
        if (const auto under_way = wait.lock()) {
            under_way->stop();
        }
    }
}

void Engine::submit(redis::Request&& request) {
    if (request.verb->recorded) {
        request.fields.add("recorded", true);
    }
    router_.submit(std::move(request));
}

redis::Endpoint Engine::primary_of(const Object& object) {
    const redis::Loop::Guard guard{loop_};
    return router_.pipeline_of(object.bucket).endpoint();
}

void Engine::drain() {
    const redis::Instant start = redis::Clock::now();
    const redis::Instant limit = start + std::min<Span>(settings_->request_timeout.value(), 2s);
    Completion<bool> done;
    redis::Timer timer{loop_, [this] { session_.on_draining(); }};
    block<bool>([&](Completion<bool> completion) {
        done = std::move(completion);
        timer.set(limit);
        session_.on_draining = [&] {
            if (done && (router_.is_drained(start) || redis::Clock::now() >= limit)) {
                timer.cancel();
                loop_.defer([this] { session_.on_draining = nullptr; });
                std::exchange(done, nullptr)(true);
            }
        };
        router_.hurry();
    });
}

void Engine::mark_inherited() noexcept {
    inherited_ = true;
    for (const int socket : loop_.sockets()) {
        close(socket);
    }
}

void Engine::report(ClientEvent event) {
    if (herald_ && !inherited()) {
        herald_->post(std::move(event));
    }
}

void Engine::flush_events() const {
    if (herald_) {
        herald_->flush();
    }
}

void Engine::post(Callbacks& threads, std::function<void()> callback,
                  std::function<void()> afterwards) {
    threads.post(
        [this, owner = owner_, callback = std::move(callback), then = std::move(afterwards)] {
            callback();
            if (const auto alive = owner.lock(); alive && !inherited()) {
                const redis::Loop::Guard guard{loop_};
                then();
            }
        });
}

Span Engine::grace(const Object& object) const {
    if (!session_.ever_connected) {
        return settings_->request_timeout.value();
    }
    // While the server is down, just long enough for one more attempt to connect.
    const bool down = router_.pipeline_of(object.bucket).down_at().has_value();
    return std::min<Span>(down ? 300ms : 1s, settings_->request_timeout.value());
}

redis::Instant Engine::grants_from(const Object& object, Duration lease) const {
    return router_.pipeline_of(object.bucket).primary().grants_from(lease.value());
}

// A push is sent before any replica has what it reports. In a cluster it may also be a deposed
// primary's, which its successor passes on; it then names a request from before the move.
bool Engine::trusts(const Answer& push, const Object& object, Duration lease) const {
    return push.delivery.sent >= router_.rerouted_at() &&
           router_.pipeline_of(object.bucket).is_taken_at_its_word() &&
           redis::Clock::now() >= grants_from(object, lease);
}

std::exception_ptr Engine::unavailable(const Object& object) const {
    return object.error(
        router_.trouble(object.bucket).value_or(redis::unreachable("it did not answer in time")));
}

std::exception_ptr Engine::stopped(const Object& object) {
    return object.error<Stopped>("the wait was stopped");
}

void Engine::adopt(const std::shared_ptr<Entry>& entry) {
    entries_.emplace(entry->subject(), entry);
    router_.add_record(entry->object().bucket);
    entry->recheck();
}

void Engine::forget(const Entry& entry) {
    if (auto node = entries_.extract(entry.subject())) {
        router_.remove_record(entry.object().bucket);
        loop_.discard(std::move(node.mapped()));
    }
}

// Grows with the number of waits, so that a client sends at most about a thousand a second.
Span Engine::recheck_interval() const {
    return 750ms * (1 + (waits_ / 750));
}

// Lines are "client:subject stamp answer". Anything else is someone else's, and is passed over.
void Engine::on_message(std::string_view message) {
    for (const auto part : std::views::split(message, '\n')) {
        std::string_view text{part};
        if (!text.starts_with(session_.id) || text.size() == session_.id.size()) {
            continue;
        }
        const Answer line{.text = std::string{text.substr(session_.id.size() + 1)}};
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
void Engine::recheck(const redis::Groups& groups) {
    std::map<std::uint64_t, std::shared_ptr<Entry>> ordered;
    for (const auto& [subject, entry] : entries_) {
        const std::uint16_t group = session_.group_of(entry->object().bucket);
        if (group < groups.size() && groups[group]) {
            ordered.emplace(subject, entry);
        }
    }
    for (const auto& entry : ordered | std::views::values) {
        entry->recheck();
    }
}

} // namespace latchkey::engine
