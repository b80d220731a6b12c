#pragma once

#include "arguments.hpp"
#include "process/signals.hpp"

#include <latchkey/client.hpp>

#include <functional>
#include <string_view>

namespace latchkey::cli {

inline constexpr Option nonblock_option{
    .letter = 'n', .names = "nonblock nonblocking nb", .help = "Do not wait"};
inline constexpr Option wait_option{.letter = 'w',
                                    .names = "wait timeout",
                                    .value = "DUR",
                                    .help = "Wait this long at most (default: for ever)"};
inline constexpr Option conflict_option{.letter = 'E',
                                        .names = "conflict-exit-code",
                                        .value = "N",
                                        .help = "Exit with N, not 1, when giving up"};
inline constexpr Option quiet_option{
    .letter = 'q', .names = "quiet", .help = "Say nothing while waiting or giving up"};

/// How long a command waits, and how it gives up: the options above.
class Patience {
public:
    explicit Patience(const Arguments& arguments);

    [[nodiscard]] Duration timeout() const noexcept { return timeout_; }

    /// Says why, as in `lock "a" is busy`, and returns the exit status.
    [[nodiscard]] int give_up(std::string_view reason) const;

private:
    Duration timeout_;
    int status_;
    bool quiet_;
};

/// Runs a command that waits, and returns its exit status. A signal ends any wait that `body` makes
/// with `Signals::stop_token()`, and the status is then 128 plus that signal.
[[nodiscard]] int run_interruptibly(const Arguments& arguments,
                                    const std::function<int(const Client&, Signals&)>& body);

} // namespace latchkey::cli
