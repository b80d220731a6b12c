#include "process/terminal.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>

namespace latchkey::cli {
namespace {

bool leads_to_a_process(int stream) {
    struct stat status{};
    return ::fstat(stream, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

} // namespace

Terminal Terminal::open() {
    Terminal terminal;
    terminal.device_ = Descriptor{::open("/dev/tty", O_RDWR | O_CLOEXEC | O_NONBLOCK)};
    terminal.lender_ = ::getpgrp();
    return terminal;
}

bool Terminal::is_ours_alone() noexcept {
    return ::isatty(STDIN_FILENO) == 1 && !leads_to_a_process(STDOUT_FILENO) &&
           !leads_to_a_process(STDERR_FILENO);
}

bool Terminal::is_with(pid_t group) const noexcept {
    return ::tcgetpgrp(device_.get()) == group;
}

void Terminal::lend_to(pid_t group) const noexcept {
    if (is_with(lender_)) {
        ::tcsetpgrp(device_.get(), group);
    }
}

void Terminal::take_back_from(pid_t group) const noexcept {
    const pid_t holder = ::tcgetpgrp(device_.get());
    if (holder > 0 && (holder == group || (::kill(-holder, 0) < 0 && errno == ESRCH))) {
        ::tcsetpgrp(device_.get(), lender_);
    }
}

} // namespace latchkey::cli
