#pragma once

#include "cli/shell.hpp"

#include <fstream>

namespace latchkey::test {

class CliCron : public Shell {
protected:
    void save(std::string_view text) const { std::ofstream{directory.path() + "/crontab"} << text; }

    /// A job named `job` that runs only when it is triggered.
    void save_job(const std::string& command) const {
        save("LATCHKEY_FIELDS=6\nLATCHKEY_NAME=job\n0 0 0 29 2 MON " + command);
    }

    [[nodiscard]] std::vector<std::string> daemon(const std::string& options = {}) const {
        return script("exec latchkey cron run crontab --group g " + options);
    }

    [[nodiscard]] static ::testing::AssertionResult logs(Process& process, std::string_view text) {
        if (eventually([&] { return contains(process.errors(), text); })) {
            return ::testing::AssertionSuccess();
        }
        return ::testing::AssertionFailure() << text << " is not in " << process.errors();
    }

    void trigger_when_ready(Process& process) const {
        EXPECT_TRUE(logs(process, "running 1 job"));
        EXPECT_EQ(status_of("latchkey cron trigger g/job"), 0);
    }
};

} // namespace latchkey::test
