#include "stage.hpp"

#include <fmt/format.h>

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <stdexcept>
#include <system_error>

namespace demo {
namespace {

constexpr std::chrono::seconds longest_silence{60};
constexpr int reap_interval_ms = 20;

struct Message {
    Event event{};
    std::array<char, 128> text{};
};
static_assert(sizeof(Message) <= PIPE_BUF, "longer writes to a pipe can interleave");

void send(int pipe, const Event& event, std::string_view text) {
    Message message{.event = event};
    text.copy(message.text.data(), message.text.size() - 1);
    if (write(pipe, &message, sizeof message) < 0) {
        throw std::system_error{errno, std::generic_category(), "write"};
    }
}

} // namespace

void Actor::report(State state, std::string_view text, std::int64_t number) const {
    send(pipe, {.actor = index, .state = state, .number = number}, text);
}

Stage::Stage(const Venue& venue, const std::vector<std::string>& actors)
    : url_{venue.url}, timeline_{actors} {
    if (pipe(pipe_.data()) != 0) {
        throw std::system_error{errno, std::generic_category(), "pipe"};
    }
}

Stage::~Stage() {
    close(pipe_[0]);
    close(pipe_[1]);
}

void Stage::start(std::size_t actor, const std::function<void(const Actor&)>& role) {
    running_.try_emplace(actor, [&] {
        role({.client = latchkey::Client{url_}, .index = actor, .pipe = pipe_[1]});
        return 0;
    });
}

void Stage::await(std::size_t actor, State state) {
    const auto awaited = [&](const Event& event) {
        return event.actor == actor && event.state == state;
    };
    while (std::ranges::none_of(timeline_.events(), awaited)) {
        if (!receive()) {
            throw std::runtime_error{"the scene ended early"};
        }
    }
}

void Stage::kill(std::size_t actor) {
    // The event goes first, so that nothing which the death causes can come before it.
    send(pipe_[1], {.actor = actor}, "is killed (kill -9)");
    running_.erase(actor);
}

const std::vector<Event>& Stage::finish() {
    while (receive()) {
    }
    return timeline_.events();
}

bool Stage::receive() {
    const auto deadline = std::chrono::steady_clock::now() + longest_silence;
    while (std::chrono::steady_clock::now() < deadline) {
        reap();
        pollfd readable{.fd = pipe_[0], .events = POLLIN, .revents = 0};
        Message message;
        if (poll(&readable, 1, reap_interval_ms) == 1 &&
            read(pipe_[0], &message, sizeof message) == sizeof message) {
            timeline_.add(message.event, message.text.data());
            return true;
        }
        if (running_.empty()) {
            return false;
        }
    }
    throw std::runtime_error{"the scene has stalled"};
}

void Stage::reap() {
    for (auto entry = running_.begin(); entry != running_.end();) {
        Process& process = entry->second;
        if (process.running()) {
            ++entry;
        } else if (process.join() == 0) {
            entry = running_.erase(entry);
        } else {
            throw std::runtime_error{"a process failed"};
        }
    }
}

void check(bool is_true, std::string_view claim) {
    if (!is_true) {
        throw std::runtime_error{fmt::format("this check failed: {}", claim)};
    }
    fmt::print("  ok: {}\n", claim);
}

} // namespace demo
