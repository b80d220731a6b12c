#pragma once

#include "arguments.hpp"
#include "process/terminal.hpp"

#include <latchkey/client.hpp>

#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

namespace latchkey::cli {

/// A line on the terminal that tells what a command waits for, once that has taken a while. There
/// is none with `--quiet`, in the background, or unless standard error is a capable terminal.
/// Nothing that goes wrong with it touches the wait.
class Progress {
public:
    /// The first operand names the object. `subject` is how to call it: `lock "deploy"`.
    Progress(const Arguments& arguments, const Client& client, std::string subject);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() { end(); }

    /// Clears the line for good. It comes before the command runs or anything is printed.
    void end();

private:
    void run(const Client& client, const std::optional<std::string>& name,
             const std::stop_token& stop);
    void show(const std::string& state);
    /// Under `mutex_`.
    bool replace_line(const std::string& text) const; // NOLINT(modernize-use-nodiscard)

    std::string subject_;
    Terminal terminal_;
    bool styled_ = false;
    std::mutex mutex_;
    bool shown_ = false;
    bool ended_ = false;
    std::jthread thread_;
};

/// Returns what `wait` does, with a `Progress` meanwhile.
template <class Wait>
auto with_progress(const Arguments& arguments, const Client& client, const std::string& subject,
                   Wait wait) {
    const Progress progress{arguments, client, subject};
    return wait();
}

} // namespace latchkey::cli
