#include "commands.hpp"
#include "environment.hpp"
#include "holding.hpp"
#include "progress.hpp"
#include "redisson.hpp"
#include "waiting.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <optional>
#include <stdexcept>

namespace latchkey::cli::lock_command {
namespace {

constexpr Option shared_option{
    .letter = 's', .names = "shared", .help = "Hold it together with other readers"};

/// Lists the locks of the `latchkey lock` commands around this one, each as `[PID:TOKEN]`.
constexpr const char* held_variable = "LATCHKEY_HELD";

std::string hold_entry(std::int64_t pid, std::uint64_t token) {
    return fmt::format("[{}:{}]", pid, token);
}

/// A holder ends its command's processes before it lets go, but only those in its own session. The
/// variable also reaches others, such as daemons and containers, and they must wait their turn.
bool would_end_us(const Holder& holder) {
    std::array<char, HOST_NAME_MAX + 1> host{};
    ::gethostname(host.data(), host.size() - 1);
    return holder.host == host.data() && ::getsid(static_cast<pid_t>(holder.pid)) == ::getsid(0);
}

/// The enclosing command that holds this lock now, if there is one. The server decides, so it does
/// not matter how either spelled the URL.
std::optional<Holder> enclosing_holder(const auto& mutex) {
    const std::string_view holds = variable(held_variable);
    if (holds.empty()) {
        return std::nullopt;
    }
    for (const Holder& holder : mutex.holders()) {
        if (holds.contains(hold_entry(holder.pid, holder.token)) && would_end_us(holder)) {
            return holder;
        }
    }
    return std::nullopt;
}

int lock(const Arguments& arguments) {
    const std::string& name = arguments.operand(0);
    const bool shared = arguments.has(shared_option);
    const bool redisson = uses_redisson(arguments, {shared_option, fair_option});
    const Patience patience{arguments};
    Holding holding{arguments, "lock " + quote(name)};
    const auto run_under = [&](const Client& client, const auto& mutex, Signals& signals) {
        if (const auto outer = enclosing_holder(mutex)) {
            if (outer->shared && !shared) {
                throw std::invalid_argument{holding.subject() +
                                            " is held shared by an enclosing command, so this one "
                                            "would wait for ever; add -s here, or remove it there"};
            }
            return holding.run_nested(outer->token, signals);
        }
        auto lease = with_progress(arguments, client, holding.subject(), [&] {
            return mutex.try_acquire_for(patience.timeout(), signals.stop_token());
        });
        if (!lease) {
            return patience.give_up(holding.subject() + " is busy");
        }
        holding.set_variable(held_variable, std::string{variable(held_variable)} +
                                                hold_entry(::getpid(), lease->token()));
        return holding.run_and_release(std::move(*lease), signals);
    };
    return run_interruptibly(arguments, [&](const Client& client, Signals& signals) {
        if (redisson) {
            return run_under(client, client.redisson().lock(name, holding.options()), signals);
        }
        return run_under(client,
                         shared ? client.shared_mutex(name, holding.options()).shared_side()
                                : client.mutex(name, holding.options()),
                         signals);
    });
}

} // namespace

Commands forms() {
    return {{
        .name = "lock",
        .summary = "Run a command while holding a lock",
        .operands = {"NAME"},
        .options = {nonblock_option, wait_option, conflict_option, quiet_option, shared_option,
                    fair_option, lease_option, max_hold_option, redisson_option},
        .runs = Runs::command,
        .description =
            "The lease renews itself while the command runs. If it is lost, the command is\n"
            "ended before anyone else gets the lock, and the exit status is 75. The command\n"
            "finds a fencing token in $LATCHKEY_TOKEN. A nested lock on NAME re-enters.",
        .examples = "latchkey lock deploy -- ./deploy.sh\n"
                    "latchkey lock backup -n -q -E 0 -- ./backup.sh   # skip it if one is running\n"
                    "latchkey lock schema -s -- ./report.sh   # with other readers, but no writer\n"
                    "latchkey lock orders/42 -w 3s --max-hold 10s -- ./settle.sh 42",
        .run = lock,
    }};
}

} // namespace latchkey::cli::lock_command
