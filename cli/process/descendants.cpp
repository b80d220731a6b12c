#include "process/descendants.hpp"

#include "process/descriptor.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <new>
#include <string>
#include <utility>
#include <vector>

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

std::vector<pid_t> children_of(pid_t parent) {
    std::vector<pid_t> children;
    std::error_code gone;
    for (std::filesystem::directory_iterator thread{"/proc/" + std::to_string(parent) + "/task",
                                                    gone};
         thread != std::default_sentinel; thread.increment(gone)) {
        const Descriptor list{::open((thread->path() / "children").c_str(), O_RDONLY | O_CLOEXEC)};
        while (const pid_t child = read_id(list)) {
            children.push_back(child);
        }
    }
    return children;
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
    // A large process takes long to die. Twice, as one whose parent dies meanwhile moves up to us.
    for (int pass = 0; pass < 2 && group_ != 0 && signal == SIGKILL; ++pass) {
        kill_all_groups();
    }
    return group_ != 0;
}

// Parents go first, so that none acts on a child's death.
void Descendants::kill_all_groups() const noexcept try {
    std::vector<pid_t> family{::getpid()};
    for (std::size_t next = 0; next < family.size(); ++next) {
        family.append_range(children_of(family[next]));
    }
    for (const pid_t member : family) {
        if (const pid_t group = group_to_end(member); group != 0) {
            ::killpg(group, SIGKILL);
        }
    }
} catch (const std::bad_alloc&) {
    return; // `end_with` still comes to each group in turn
}

pid_t Descendants::group_to_end(pid_t process) const noexcept {
    const pid_t group = ::getpgid(process);
    const bool is_ours = group == wrapper_group_ || group == ::getpgrp();
    return group > 0 && !is_ours && ::getsid(process) == ::getsid(0) ? group : 0;
}

pid_t Descendants::next_group() const noexcept {
    if (!has_child(P_ALL, 0)) {
        return 0;
    }
    const Descriptor children{::open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC)};
    while (const pid_t child = read_id(children)) {
        if (const pid_t group = group_to_end(child); group != 0 && has_child(P_PID, child)) {
            return group;
        }
    }
    return 0;
}

} // namespace latchkey::cli
