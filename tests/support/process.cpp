#include "support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace latchkey::test {

using testing::checked;
using testing::Child;
using testing::Descriptor;

namespace {

std::vector<std::string> with_environment(const std::vector<std::string>& command,
                                          const std::vector<std::string>& environment) {
    std::vector<std::string> words{"env"};
    for (const auto& entry : environment) {
        if (!entry.contains('=')) {
            words.insert(words.begin() + 1, "--unset=" + entry);
        } else {
            words.push_back(entry);
        }
    }
    words.append_range(command);
    return words;
}

} // namespace

Descriptor Process::Capture::open() {
    std::array<int, 2> ends{};
    checked(::pipe2(ends.data(), O_CLOEXEC), "open a pipe");
    pipe = Descriptor{ends[0]};
    ::fcntl(pipe.get(), F_SETFL, O_NONBLOCK);
    return Descriptor{ends[1]};
}

void Process::Capture::drain() {
    std::array<char, 4096> buffer{};
    while (pipe) {
        const auto size = ::read(pipe.get(), buffer.data(), buffer.size());
        if (size < 0) {
            return;
        }
        text.append(buffer.data(), static_cast<std::size_t>(size));
        if (size == 0) {
            pipe = {};
        }
    }
}

Process::Process(const std::vector<std::string>& command, const ProcessOptions& options) {
    auto [ours, input] = testing::socket_pair();
    input_ = std::move(ours);
    const auto output = output_.open();
    const auto errors = errors_.open();
    child_.emplace(options.environment.empty() ? command
                                               : with_environment(command, options.environment),
                   Child::Streams{input.get(), output.get(),
                                  options.capture_errors ? errors.get() : STDERR_FILENO});
}

void Process::write(std::string_view text) const {
    checked(static_cast<int>(::send(input_.get(), text.data(), text.size(), MSG_NOSIGNAL)),
            "write to a process");
}

void Process::close_input() const {
    ::shutdown(input_.get(), SHUT_WR);
}

std::optional<std::string> Process::read_line(std::chrono::nanoseconds timeout) {
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    while (!output().contains('\n')) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(
            deadline - std::chrono::steady_clock::now());
        if (!output_.pipe || left.count() <= 0) {
            return std::nullopt;
        }
        std::array<pollfd, 2> pipes{
            {{output_.pipe.get(), POLLIN, 0}, {errors_.pipe.get(), POLLIN, 0}}};
        ::poll(pipes.data(), pipes.size(), static_cast<int>(left.count()));
        errors_.drain();
    }
    auto line = output_.text.substr(0, output_.text.find('\n'));
    output_.text.erase(0, line.size() + 1);
    return line;
}

const std::string& Process::output() {
    output_.drain();
    return output_.text;
}

const std::string& Process::errors() {
    errors_.drain();
    return errors_.text;
}

std::optional<int> Process::wait(std::chrono::nanoseconds timeout) {
    const auto ended = [this] {
        output_.drain(); // a full pipe would block it
        errors_.drain();
        return !running();
    };
    return eventually(ended, timeout) ? child_->status() : std::nullopt;
}

} // namespace latchkey::test
