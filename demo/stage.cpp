#include "stage.hpp"

#include <fmt/core.h>

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <stdexcept>
#include <system_error>

namespace demo {
namespace {

constexpr std::chrono::milliseconds longest_silence = std::chrono::seconds{60};

struct Message {
    enum class Kind : std::uint8_t { event, end, failure };

    Kind kind = Kind::event;
    Event event{};
    std::array<char, 1024> text{};
};
static_assert(sizeof(Message) <= PIPE_BUF, "longer writes to a pipe can interleave");

void send(int pipe, Message::Kind kind, const Event& event, std::string_view text) {
    Message message{.kind = kind, .event = event};
    text.copy(message.text.data(), message.text.size() - 1);
    if (write(pipe, &message, sizeof message) < 0) {
        throw std::system_error{errno, std::generic_category(), "write"};
    }
}

} // namespace

void Actor::report(State state, std::string_view text, std::int64_t number) const {
    send(pipe, Message::Kind::event, {.actor = index, .state = state, .number = number}, text);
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
        try {
            role({.client = latchkey::Client{url_}, .index = actor, .pipe = pipe_[1]});
            send(pipe_[1], Message::Kind::end, {.actor = actor}, "");
        } catch (const std::exception& error) {
            send(pipe_[1], Message::Kind::failure, {.actor = actor}, error.what());
        }
        return 0;
    });
}

void Stage::await(std::size_t actor, State state) {
    const auto awaited = [&](const Event& event) {
        return event.actor == actor && event.state == state;
    };
    while (std::ranges::none_of(timeline_.events(), awaited)) {
        receive();
    }
}

void Stage::kill(std::size_t actor) {
    // The event goes first, so that nothing which the death causes can come before it.
    send(pipe_[1], Message::Kind::event, {.actor = actor}, "is killed (kill -9)");
    running_.erase(actor);
}

const std::vector<Event>& Stage::finish() {
    while (!running_.empty()) {
        receive();
    }
    return timeline_.events();
}

void Stage::receive() {
    pollfd readable{.fd = pipe_[0], .events = POLLIN, .revents = 0};
    Message message;
    if (poll(&readable, 1, longest_silence.count()) != 1 ||
        read(pipe_[0], &message, sizeof message) != sizeof message) {
        throw std::runtime_error{"the scene has stalled"};
    }
    switch (message.kind) {
    case Message::Kind::event:
        timeline_.add(message.event, message.text.data());
        break;
    case Message::Kind::end:
        if (running_.at(message.event.actor).join() != 0) {
            throw std::runtime_error{"a process crashed"};
        }
        running_.erase(message.event.actor);
        break;
    case Message::Kind::failure:
        throw std::runtime_error{message.text.data()};
    }
}

void check(bool is_true, std::string_view claim) {
    if (!is_true) {
        throw std::runtime_error{fmt::format("this check failed: {}", claim)};
    }
    fmt::print("  ok: {}\n", claim);
}

} // namespace demo
