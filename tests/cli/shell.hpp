#pragma once

#include "support/process.hpp"
#include "testing/temporary_directory.hpp"

#include <latchkey/client.hpp>
#include <latchkey/testing/server.hpp>

#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

namespace latchkey::test {

struct Result {
    int status = -1;
    std::string output;
    std::string errors;
};

/// Runs bash scripts in a directory of their own, with `latchkey` in the `PATH` and a private
/// server in `LATCHKEY_URL`.
class Shell : public ::testing::Test {
protected:
    /// With `exec latchkey ...` as its script, the process is the wrapper.
    [[nodiscard]] std::vector<std::string> script(const std::string& text) const;

    [[nodiscard]] Result run(const std::string& text) const;
    [[nodiscard]] int status_of(const std::string& text) const { return run(text).status; }

    /// Whether the script ends with `status`, says `cause` on standard error, and prints nothing.
    [[nodiscard]] ::testing::AssertionResult fails(const std::string& text, int status,
                                                   std::string_view cause) const;

    [[nodiscard]] bool file_exists(const std::string& name) const;

    testing::Server server;
    std::string server_url = server.url();
    Client client{server_url};
    testing::TemporaryDirectory directory;
};

/// `url` with `parameter` added to its query.
[[nodiscard]] inline std::string with_parameter(const std::string& url,
                                                const std::string& parameter) {
    return url + (!url.contains('?') ? '?' : '&') + parameter;
}

/// Reads a line that holds a process id. Throws if none comes.
[[nodiscard]] pid_t read_pid(Process& process);

/// False for a zombie too.
[[nodiscard]] bool is_alive(pid_t process);
[[nodiscard]] bool is_stopped(pid_t process);

/// True once the program has taken over its signals and opened a connection.
[[nodiscard]] bool comes_to_wait(const Process& wrapper);

[[nodiscard]] inline bool contains(std::string_view text, std::string_view part) {
    return text.contains(part);
}

} // namespace latchkey::test
