#include "process/descendants.hpp"

#include "process/descriptor.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>
#include <utility>

namespace latchkey::cli {
namespace {

bool has_child(idtype_t kind, pid_t id) {
    siginfo_t child{};
    return ::waitid(kind, static_cast<id_t>(id), &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/// The next of a file's numbers, each followed by a space; 0 at its end.
pid_t read_id(const Descriptor& file) {
    pid_t id = 0;
    char digit = 0;
    while (::read(file.get(), &digit, 1) == 1 && digit != ' ') {
        id = (id * 10) + (digit - '0');
    }
    return id;
}

} // namespace

bool Descendants::end_with(int signal) noexcept {
    while (group_ != 0 && !has_child(P_PGID, group_)) {
        // Any member still there has a parent outside the group, so we would not hear of its end.
        ::killpg(group_, SIGKILL);
        group_ = next_group();
        sent_ = 0;
    }
    if (group_ != 0 && std::exchange(sent_, signal) != signal) {
        ::killpg(group_, signal);
        ::killpg(group_, SIGCONT); // a stopped process cannot act on TERM
    }
    return group_ != 0;
}

pid_t Descendants::next_group() const noexcept {
    if (!has_child(P_ALL, 0)) {
        return 0;
    }
    const Descriptor children{::open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC)};
    while (const pid_t child = read_id(children)) {
        const pid_t group = ::getpgid(child);
        if (has_child(P_PID, child) && ::getsid(child) == ::getsid(0) && group != wrapper_group_ &&
            group != ::getpgrp()) {
            return group;
        }
    }
    return 0;
}

} // namespace latchkey::cli
