#include "cli/cron_fixture.hpp"

#include <csignal>

namespace latchkey::test {
namespace {

class CliMetrics : public CliCron {
protected:
    /// The `HOST:PORT` that the daemon has logged, once it is running.
    [[nodiscard]] static std::string address_of(Process& host) {
        EXPECT_TRUE(logs(host, "running "));
        const std::string& log = host.errors();
        const auto start = log.find("http://") + std::string_view{"http://"}.size();
        return log.substr(start, log.find('/', start) - start);
    }

    [[nodiscard]] std::string scrape(Process& host) const {
        return run("curl -sS --noproxy '*' http://" + address_of(host) + "/metrics").output;
    }

    [[nodiscard]] ::testing::AssertionResult serves(Process& host, const std::string& line) const {
        const bool found = eventually([&] { return contains(scrape(host), '\n' + line + '\n'); });
        return ::testing::AssertionResult{found} << line << " is not in " << scrape(host);
    }
};

TEST_F(CliMetrics, CountsAttemptsRecoveriesAndReconnections) {
    save_job("test -e mended");
    Process host{daemon("--metrics 0 --attempts 2 --delay 10ms --recover 'touch mended'")};
    EXPECT_TRUE(serves(host, R"(latchkey_job_attempts_total{name="g/job",outcome="failed"} 0)"));
    trigger_when_ready(host);
    EXPECT_TRUE(
        serves(host, R"(latchkey_job_recoveries_total{name="g/job",outcome="succeeded"} 1)"));
    EXPECT_TRUE(serves(host, R"(latchkey_job_attempts_total{name="g/job",outcome="failed"} 2)"));
    EXPECT_FALSE(contains(scrape(host), "last_success"));

    trigger_when_ready(host);
    EXPECT_TRUE(serves(host, R"(latchkey_job_attempts_total{name="g/job",outcome="succeeded"} 1)"));
    EXPECT_TRUE(serves(host, R"(latchkey_job_duration_seconds_count{name="g/job"} 3)"));
    EXPECT_TRUE(contains(scrape(host), R"(last_success_timestamp_seconds{name="g/job"} )"));

    server.restart();
    EXPECT_TRUE(serves(host, "latchkey_reconnects_total 1"));
    host.signal(SIGTERM);
    EXPECT_EQ(host.wait(), 0);
}

TEST_F(CliMetrics, ShowsARunningJobWhoseCommandHasNoSocket) {
    save_job("echo $(find /proc/$$/fd/ -lname 'socket:*' ! -name '[012]' | wc -l); exec sleep 60");
    Process host{daemon("--metrics 0")};
    trigger_when_ready(host);
    EXPECT_EQ(host.read_line(), "0");
    EXPECT_TRUE(serves(host, R"(latchkey_job_running{name="g/job"} 1)"));
}

TEST_F(CliMetrics, EscapesNamesShowsNoCommandAndForgetsARemovedJob) {
    save("TOKEN=hunter2\n0 0 29 2 * echo hunter2\n"
         "LATCHKEY_NAME=a\"} \\ \xff 밤\n0 0 29 2 * true\n");
    Process host{daemon("--metrics localhost:0")};
    EXPECT_TRUE(serves(host, R"(latchkey_job_running{name="g/a\"} \\ \\xff 밤"} 0)"));
    EXPECT_FALSE(contains(scrape(host), "hunter2"));

    save_job("true");
    host.signal(SIGHUP);
    EXPECT_TRUE(serves(host, R"(latchkey_job_running{name="g/job"} 0)"));
    EXPECT_FALSE(contains(scrape(host), "밤"));
}

TEST_F(CliMetrics, ListensOnLoopbackUnlessToldAndRefusesABusyPortBeforeAnyJob) {
    save_job("true");
    Process host{daemon("--metrics :0")};
    const std::string address = address_of(host);
    ASSERT_TRUE(address.starts_with("127.0.0.1:")) << address;
    const std::string second = "latchkey cron run crontab --group second --metrics ";
    EXPECT_TRUE(fails(second + address.substr(address.find(':') + 1), 70,
                      "cannot serve metrics on " + address + ": Address already in use"));
    for (const char* const bad : {"''", "65536", "80,81", "443s", "+80", "[::1]:80", "localhost"}) {
        EXPECT_TRUE(fails(second + bad, 64, "--metrics takes PORT")) << bad;
    }
    EXPECT_TRUE(fails("latchkey cron history second/job", 78, "no such job"));
}

TEST_F(CliMetrics, AreNotLoadedByOtherCommands) {
    const Result result = run("latchkey lock x -- sh -c 'cat /proc/$PPID/maps'");
    EXPECT_TRUE(contains(result.output, "libfmt"));
    EXPECT_FALSE(contains(result.output, "prometheus"));
}

} // namespace
} // namespace latchkey::test
