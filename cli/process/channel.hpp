#pragma once

#include "process/countdown.hpp"
#include "process/descriptor.hpp"

#include <sys/types.h>

#include <optional>
#include <utility>
#include <variant>

namespace latchkey::cli {

/// What the wrapper and its watchdog tell each other.
namespace message {

// To the watchdog.
struct Start {};
struct LeaseLasts {
    Instant until;
};
struct LeaseLost {};
struct Cancel {};
struct Forward {
    int signal;
};

// To the wrapper.
struct Started {
    pid_t group;
};
struct NotStarted {
    int error;
};
struct Stopped {
    int signal;
    /// The signal would also have stopped the wrapper's script or pipeline, had they shared a
    /// group.
    bool whole_job;
};
struct Continued {};
/// None of the command's processes is left.
struct Finished {
    int wait_status;
    Cutoff cutoff;
    bool had_terminal;
};

/// The other side has exited.
struct Closed {};

} // namespace message

using Message =
    std::variant<message::Closed, message::Start, message::LeaseLasts, message::LeaseLost,
                 message::Cancel, message::Forward, message::Started, message::NotStarted,
                 message::Stopped, message::Continued, message::Finished>;

/// One end of the link between the two. Neither waits for the other, which may be stopped.
class Channel {
public:
    [[nodiscard]] static std::pair<Channel, Channel> make_pair();

    void send(const Message& message) const noexcept;

    /// Empty if nothing is waiting.
    [[nodiscard]] std::optional<Message> receive() const noexcept;

    [[nodiscard]] bool has_message() const noexcept;
    void wait_until_closed() const noexcept;

    [[nodiscard]] int descriptor() const noexcept { return socket_.get(); }
    void close() noexcept { socket_ = Descriptor{}; }

private:
    explicit Channel(int socket) noexcept : socket_{socket} {}

    Descriptor socket_;
};

} // namespace latchkey::cli
