#include "support/forked.hpp"

#include "support/eventually.hpp"
#include "testing/posix.hpp"

#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace {
bool is_forked_child = false;
} // namespace

/// In a forked child, all that the parent's other threads owned looks leaked.
extern "C" int __lsan_is_turned_off() { // NOLINT(readability-identifier-naming)
    return is_forked_child ? 1 : 0;
}

namespace latchkey::test {

Forked::Forked(const std::function<void()>& body) {
    std::fflush(nullptr);
    pid_ = testing::checked(::fork(), "fork");
    if (pid_ == 0) {
        is_forked_child = true;
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        EXPECT_NO_THROW(body());
        std::exit(::testing::Test::HasFailure() ? 1 : 0); // NOLINT(concurrency-mt-unsafe)
    }
}

Forked::~Forked() {
    if (pid_ > 0) {
        ::kill(pid_, SIGKILL);
        ::waitpid(pid_, nullptr, 0);
    }
}

bool Forked::passed() {
    int status = 0;
    if (!eventually([&] { return ::waitpid(pid_, &status, WNOHANG) == pid_; })) {
        return false;
    }
    pid_ = 0;
    return status == 0;
}

} // namespace latchkey::test
