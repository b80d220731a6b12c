#include "support/forked.hpp"

#include "support/eventually.hpp"
#include "testing/posix.hpp"

#include <gtest/gtest.h>
#include <pthread.h>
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
extern "C" int __lsan_is_turned_off() { // NOLINT(*-identifier*)
    return is_forked_child ? 1 : 0;
}

namespace latchkey::test {
namespace {

/// ThreadSanitizer aborts if a new thread gets the stack, and so the id, of one that the fork left
/// behind. Those stay in glibc's cache (see tests/CMakeLists.txt), where they are now too small to
/// reuse.
void avoid_inherited_stacks() {
    pthread_attr_t attributes;
    std::size_t size = 0;
    ::pthread_getattr_default_np(&attributes);
    ::pthread_attr_getstacksize(&attributes, &size);
    ::pthread_attr_setstacksize(&attributes, 2 * size);
    ::pthread_setattr_default_np(&attributes);
    ::pthread_attr_destroy(&attributes);
}

} // namespace

Forked::Forked(const std::function<void()>& body) {
    std::fflush(nullptr);
    pid_ = testing::checked(::fork(), "fork");
    if (pid_ == 0) {
        is_forked_child = true;
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        avoid_inherited_stacks();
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
