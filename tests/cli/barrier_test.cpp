#include "cli/shell.hpp"

#include <array>
#include <csignal>
#include <random>

namespace latchkey::test {
namespace {

using namespace std::chrono_literals;

class CliBarrier : public Shell {
protected:
    [[nodiscard]] bool comes_to_count(std::int64_t parties) const {
        return eventually([&] { return client.barrier("x").waiting() == parties; });
    }
};

TEST_F(CliBarrier, PrintsGenerationAndIndex) {
    Process first{script("latchkey barrier wait x --parties 2; latchkey barrier wait x --json")};
    ASSERT_TRUE(comes_to_count(1));
    EXPECT_EQ(run("latchkey barrier wait x").output, "0 0\n");
    EXPECT_EQ(first.read_line(), "0 1");
    ASSERT_TRUE(comes_to_count(1));
    EXPECT_EQ(run("latchkey barrier wait x").output, "1 0\n");
    EXPECT_EQ(first.read_line(), R"({"generation":1,"index":1})");
}

TEST_F(CliBarrier, RunsTheActionOfTheLastToArriveBeforeAnyoneIsReleased) {
    Process first{script("exec latchkey barrier wait x --parties 2 -- echo not me")};
    ASSERT_TRUE(comes_to_count(1));
    Process last{
        script("latchkey barrier wait x -- sh -c 'echo ${LATCHKEY_TOKEN:+on}; read -r _'")};
    ASSERT_EQ(last.read_line(), "on");
    EXPECT_EQ(first.read_line(100ms), std::nullopt);
    last.write("\n");
    EXPECT_EQ(first.read_line(), "0 1");
    EXPECT_EQ(last.read_line(), "0 0");
}

TEST_F(CliBarrier, BreaksWhenTheActionFails) {
    for (const auto& [action, status] :
         {std::pair{"sh -c 'exit 3'", 3}, {"no-such-program", 127}}) {
        ASSERT_EQ(status_of("latchkey barrier set x 2"), 0);
        Process first{script("exec latchkey barrier wait x")};
        ASSERT_TRUE(comes_to_count(1));
        EXPECT_TRUE(fails(std::string{"latchkey barrier wait x -- "} + action, status, "action"));
        EXPECT_EQ(first.wait(), 76);
    }
}

TEST_F(CliBarrier, FollowsOnLeaveWhenAPartyTimesOut) {
    ASSERT_EQ(status_of("latchkey barrier set x 3 --on-leave keep"), 0);
    EXPECT_TRUE(fails("latchkey barrier wait x -w 20ms --on-leave withdraw", 1, "not full"));
    EXPECT_EQ(client.barrier("x").waiting(), 0);
    EXPECT_TRUE(fails("latchkey barrier wait x -w 20ms -E 9", 9, "not full"));
    EXPECT_EQ(client.barrier("x").waiting(), 1);
    EXPECT_TRUE(fails("latchkey barrier wait x -w 20ms --on-leave break", 1, "not full"));
    EXPECT_TRUE(fails("latchkey barrier wait x", 76, "\"x\""));
}

TEST_F(CliBarrier, BreaksAtOnceWhenAPartyIsTerminatedAndAfterItsLeaseWhenItIsKilled) {
    for (const auto& [signal, lease] : {std::pair{SIGTERM, "1h"}, {SIGKILL, "2s"}}) {
        ASSERT_EQ(status_of("latchkey barrier set x 3"), 0);
        Process staying{script("exec latchkey barrier wait x")};
        Process leaving{script(std::string{"exec latchkey barrier wait x --lease "} + lease)};
        ASSERT_TRUE(comes_to_count(2));
        leaving.signal(signal);
        EXPECT_EQ(leaving.wait(), 128 + signal);
        EXPECT_EQ(staying.wait(), 76);
    }
}

TEST_F(CliBarrier, StaysBrokenAfterCancelUntilReset) {
    Process waiter{script("exec latchkey barrier wait x --parties 2")};
    ASSERT_TRUE(comes_to_count(1));
    ASSERT_EQ(status_of("latchkey barrier cancel x"), 0);
    EXPECT_EQ(waiter.wait(), 76);
    EXPECT_TRUE(fails("latchkey barrier wait x", 76, "cancel"));
    ASSERT_EQ(status_of("latchkey barrier reset x"), 0);
    EXPECT_EQ(run("latchkey barrier wait x >/dev/null & latchkey barrier wait x | cut -c1").output,
              "1\n");
}

TEST_F(CliBarrier, ExitsWith78WhenMissingOrDeclaredDifferently) {
    EXPECT_TRUE(fails("latchkey barrier wait x", 78, "\"x\""));
    ASSERT_EQ(status_of("latchkey barrier set x 2"), 0);
    EXPECT_TRUE(fails("latchkey barrier wait x --parties 3", 78, "\"x\""));
}

TEST_F(CliBarrier, ServesOnceOrExpiresAsItWasSet) {
    EXPECT_EQ(run("latchkey barrier set x 1 --once && latchkey barrier wait x").output, "0 0\n");
    EXPECT_EQ(status_of("latchkey barrier wait x"), 76);
    EXPECT_EQ(status_of("latchkey barrier set y 1 --ttl 100ms && sleep 0.2 && "
                        "latchkey barrier wait y"),
              78);
}

TEST_F(CliBarrier, TwentyWorkersKilledAtRandomPassFivePhasesAndNoneStartsOneEarly) {
    constexpr int phases = 5;
    constexpr int kills_per_phase = 10;
    const std::string work = R"(
        for phase in 0 1 2 3 4; do
            [ -e done.$((phase + 1)).$id ] && continue
            finished=(done.$((phase - 1)).*)
            ((phase == 0 || ${#finished[@]} == 20)) || : >early
            : >started.$phase
            [ -e done.$phase.$id ] || sleep 0.$((RANDOM % 3))$((RANDOM % 10))
            : >done.$phase.$id
            arrival=$(latchkey barrier wait x --parties 20 --id $id --generation $phase) || exit
            [ ${arrival% *} = $phase ] || exit 99
        done)";
    std::array<std::optional<Process>, 20> workers;
    const auto start = [&](std::size_t id) {
        workers.at(id).emplace(script("id=" + std::to_string(id) + work));
    };
    for (std::size_t id = 0; id < workers.size(); ++id) {
        start(id);
    }

    std::minstd_rand random{std::random_device{}()};
    for (int kill = 0; kill < phases * kills_per_phase; ++kill) {
        const std::string marker = "started." + std::to_string(kill / kills_per_phase);
        ASSERT_TRUE(eventually([&] { return file_exists(marker); })) << marker;
        std::this_thread::sleep_for(std::chrono::milliseconds{random() % 60});
        const std::size_t id = random() % workers.size();
        Process& victim = *workers.at(id);
        if (victim.running()) {
            ::killpg(victim.pid(), SIGKILL);
            const auto status = victim.wait();
            ASSERT_TRUE(status == 0 || status == 128 + SIGKILL) << victim.errors();
            start(id);
        }
    }

    for (auto& worker : workers) {
        ASSERT_EQ(worker->wait(), 0) << worker->errors();
    }
    EXPECT_FALSE(file_exists("early"));
    EXPECT_EQ(run("ls done.* | wc -l").output, "100\n");
}

} // namespace
} // namespace latchkey::test
