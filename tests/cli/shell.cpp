#include "cli/shell.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <stdexcept>

namespace latchkey::test {
namespace {

std::string directory_of(pid_t process) {
    return "/proc/" + std::to_string(process);
}

std::string status_line(pid_t process) {
    std::string line;
    std::getline(std::ifstream{directory_of(process) + "/stat"}, line);
    return line;
}

/// The letter that `ps` shows; that of a dead process if there is none.
char state_of(pid_t process) {
    const std::string line = status_line(process);
    return line.empty() ? 'X' : line.at(line.rfind(')') + 2);
}

} // namespace

std::vector<std::string> Shell::script(const std::string& text) const {
    const std::string preamble =
        R"(cd "$1"; export PATH="$2:$PATH" LATCHKEY_URL="$3"; unset LATCHKEY_HELD LATCHKEY_TOKEN;)";
    return {"bash",
            "--norc",
            "-c",
            preamble + text,
            "bash",
            directory.path(),
            LATCHKEY_PROGRAM_DIRECTORY,
            server_url};
}

Result Shell::run(const std::string& text) const {
    Process process{script(text)};
    process.close_input();
    const int status = process.wait().value_or(-1);
    return {.status = status, .output = process.output(), .errors = process.errors()};
}

::testing::AssertionResult Shell::fails(const std::string& text, int status,
                                        std::string_view cause) const {
    const Result result = run(text);
    const bool as_expected =
        result.status == status && result.output.empty() && contains(result.errors, cause);
    return ::testing::AssertionResult{as_expected} << "status " << result.status
                                                   << ", output: " << result.output
                                                   << ", errors: " << result.errors;
}

bool Shell::file_exists(const std::string& name) const {
    return ::access((directory.path() + "/" + name).c_str(), F_OK) == 0;
}

pid_t read_pid(Process& process) {
    const auto line = process.read_line();
    if (!line) {
        throw std::runtime_error{"no process id came; errors: " + process.errors()};
    }
    return std::stoi(*line);
}

bool is_alive(pid_t process) {
    const char state = state_of(process);
    return state != 'X' && state != 'Z';
}

bool is_stopped(pid_t process) {
    return state_of(process) == 'T';
}

bool comes_to_wait(const Process& wrapper) {
    const std::string descriptors = directory_of(wrapper.pid()) + "/fd/";
    return eventually([&] {
        // Until its exec, the process has copies of the test's own sockets.
        if (!contains(status_line(wrapper.pid()), "(latchkey)")) {
            return false;
        }
        for (int number = STDERR_FILENO + 1; number < 32; ++number) {
            struct stat status{};
            if (::stat((descriptors + std::to_string(number)).c_str(), &status) == 0 &&
                S_ISSOCK(status.st_mode)) {
                return true;
            }
        }
        return false;
    });
}

} // namespace latchkey::test
