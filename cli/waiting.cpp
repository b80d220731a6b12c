#include "waiting.hpp"

#include "connect.hpp"
#include "exit_status.hpp"
#include "output.hpp"

#include <latchkey/errors.hpp>

#include <fmt/format.h>

#include <stdexcept>

namespace latchkey::cli {
namespace {

Duration read_timeout(const Arguments& arguments) {
    if (!arguments.has(nonblock_option)) {
        return arguments.duration(wait_option).value_or(Duration::forever());
    }
    if (arguments.has(wait_option)) {
        throw std::invalid_argument{"-n and -w contradict each other; give one of them"};
    }
    return {};
}

int read_conflict_status(const Arguments& arguments) {
    const auto status = arguments.number(conflict_option).value_or(exit_status::busy);
    if (status < 0 || status > 255) {
        throw std::invalid_argument{
            fmt::format("-E takes an exit status from 0 to 255, not {}", status)};
    }
    return static_cast<int>(status);
}

} // namespace

Patience::Patience(const Arguments& arguments)
    : timeout_{read_timeout(arguments)}, status_{read_conflict_status(arguments)},
      quiet_{arguments.has(quiet_option)} {}

int Patience::give_up(std::string_view reason) const {
    if (!quiet_) {
        complain(timeout_ == Duration{} || timeout_ == Duration::forever()
                     ? std::string{reason}
                     : fmt::format("{}; gave up after {}", reason, to_string(timeout_)));
    }
    return status_;
}

int run_interruptibly(const Arguments& arguments,
                      const std::function<int(const Client&, Signals&)>& body) {
    Signals signals;
    int status = 0;
    try {
        status = body(connect(arguments), signals);
    } catch (const Error&) {
        // Not only `Stopped`: the signal may have found us in a call that no token can end.
        if (signals.fatal_signal() == 0) {
            throw;
        }
        status = status_for_signal(signals.fatal_signal());
    }
    // The client is gone by now, so the server has heard that we left.
    signals.pass_on_keyboard_interrupt(status);
    return status;
}

} // namespace latchkey::cli
