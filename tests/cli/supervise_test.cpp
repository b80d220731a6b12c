#include "cli/shell.hpp"

#include "process/countdown.hpp"
#include "process/supervise.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <future>

namespace latchkey::cli {
namespace {

using namespace std::chrono_literals;
using CliSupervise = test::Shell;

constexpr auto no_limit = Instant::max();

TEST_F(CliSupervise, RunsCommandsFromSeveralThreadsEachWithItsOwnInputAndEnvironment) {
    const auto run_job = [this](int number) {
        const std::string digit = std::to_string(number);
        auto [ours, theirs] = testing::socket_pair();
        EXPECT_EQ(::write(ours.get(), digit.data(), 1), 1);
        ours = {};
        const Lease lease = client.mutex(digit).acquire();
        const Program program{.arguments =
                                  script("latchkey barrier wait all --parties 4 >/dev/null && "
                                         "exit $(cat)$HOME"),
                              .environment = {{"HOME", digit}},
                              .input = theirs.get()};
        return supervise(program, {.lease = &lease}).status;
    };
    std::array<std::future<int>, 4> jobs;
    int number = 0;
    for (auto& job : jobs) {
        job = std::async(std::launch::async, run_job, ++number);
    }
    number = 0;
    for (auto& job : jobs) {
        EXPECT_EQ(job.get(), 11 * ++number);
    }
}

TEST_F(CliSupervise, DoesNotStartACommandWhoseLeaseIsAlreadyLost) {
    const Lease lease = client.mutex("x").acquire();
    client.mutex("x").force_unlock();
    ASSERT_TRUE(test::eventually([&] { return lease.stop_token().stop_requested(); }));
    const Outcome outcome = supervise({.arguments = {"no-such-program"}}, {.lease = &lease});
    EXPECT_EQ(outcome.cutoff, Cutoff::lease_lost);
    EXPECT_FALSE(outcome.error);
}

TEST_F(CliSupervise, EndsACommandThatIgnoresTermWhenItsStopTokenIsStopped) {
    const std::stop_source stop;
    auto running = std::async(std::launch::async, [&] {
        return supervise({.arguments = script("trap '' TERM; : >ready; exec sleep 60")},
                         {.lease_length = 300ms, .stop = stop.get_token()});
    });
    EXPECT_TRUE(test::eventually([&] { return file_exists("ready"); }));
    stop.request_stop();
    const Outcome outcome = running.get();
    EXPECT_EQ(outcome.cutoff, Cutoff::cancelled);
    EXPECT_EQ(outcome.status, 128 + SIGKILL);
}

TEST(CliCountdown, SendsTermAndThenKillBeforeTheLatestDeadline) {
    Countdown countdown{6s, no_limit, 100s};
    countdown.lease_lasts_until(106s);
    countdown.lease_lasts_until(108s);
    EXPECT_EQ(countdown.advance(106s), 0);
    EXPECT_EQ(countdown.next_step(), 107s);
    EXPECT_EQ(countdown.advance(107s), SIGTERM);
    EXPECT_LT(countdown.next_step(), 108s);
    EXPECT_EQ(countdown.advance(countdown.next_step()), SIGKILL);
    EXPECT_EQ(countdown.cutoff(), Cutoff::lease_lost);
}

TEST(CliCountdown, IsNotCalledOffByARenewalAfterTerm) {
    Countdown countdown{6s, no_limit, 100s};
    countdown.lease_lasts_until(106s);
    ASSERT_EQ(countdown.advance(105s), SIGTERM);
    countdown.lease_lasts_until(111s);
    EXPECT_EQ(countdown.advance(106s), SIGKILL);
}

TEST(CliCountdown, NeverGivesNoticePastTheDeadline) {
    Countdown lost{6s, no_limit, 100s};
    lost.lease_lasts_until(106s);
    lost.lease_lost(105900ms);
    EXPECT_EQ(lost.advance(106s), SIGKILL);

    Countdown exited{600ms, no_limit, 100s};
    exited.lease_lasts_until(100600ms);
    exited.command_exited(100s);
    EXPECT_EQ(exited.advance(100s), SIGTERM);
    EXPECT_EQ(exited.advance(100600ms), SIGKILL);
    EXPECT_EQ(exited.cutoff(), Cutoff::none);
}

TEST(CliCountdown, HasTheCommandGoneByItsTimeLimit) {
    Countdown countdown{1h, 10s, 100s};
    countdown.lease_lasts_until(1h);
    EXPECT_EQ(countdown.advance(108s), 0);
    EXPECT_EQ(countdown.advance(109s), SIGTERM);
    EXPECT_EQ(countdown.advance(110s), SIGKILL);
    EXPECT_EQ(countdown.cutoff(), Cutoff::time_limit);
}

} // namespace
} // namespace latchkey::cli
