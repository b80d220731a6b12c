#include "progress.hpp"

#include "environment.hpp"
#include "output.hpp"
#include "redisson.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"
#include "waiting.hpp"

#include <latchkey/errors.hpp>
#include <latchkey/sleep.hpp>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>
#include <utility>

namespace latchkey::cli {
namespace {

constexpr std::chrono::milliseconds first_look{500};
constexpr std::chrono::seconds later_looks{1};

/// Leaves room for the echo of Ctrl-C, as a line that has wrapped cannot be cleared.
std::size_t usable_columns() {
    winsize size{};
    ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return std::max<std::size_t>(size.ws_col == 0 ? 80 : size.ws_col, 4) - 3;
}

std::string state_of(const Client& client, const std::string& name, const std::stop_token& stop) {
    try {
        const auto object = client.describe(name, Detail::summary, stop);
        return object ? report::summary(*object) : "";
    } catch (const Unavailable&) {
        return "the server does not answer";
    } catch (const std::exception&) {
        return ""; // the wait reports what matters to it
    }
}

} // namespace

Progress::Progress(const Arguments& arguments, const Client& client, std::string subject)
    : subject_{std::move(subject)} {
    // -1 unless standard error is this process's own terminal.
    if (arguments.has(quiet_option) || ::tcgetpgrp(STDERR_FILENO) < 0 || variable("TERM").empty() ||
        variable("TERM") == "dumb") {
        return;
    }
    terminal_ = Terminal::open();
    styled_ = variable("NO_COLOR").empty();
    const auto name =
        arguments.has(redisson_option) ? std::nullopt : std::optional{arguments.operand(0)};
    try {
        thread_ = std::jthread{
            [this, client, name](const std::stop_token& stop) { run(client, name, stop); }};
    } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch): the wait needs no line
    }
}

void Progress::end() {
    if (const std::scoped_lock lock{mutex_}; !std::exchange(ended_, true) && shown_) {
        replace_line("");
    }
    thread_.request_stop();
}

void Progress::run(const Client& client, const std::optional<std::string>& name,
                   const std::stop_token& stop) {
    sleep_for(first_look, stop);
    show(""); // the server may be slow to say more
    for (; !stop.stop_requested(); sleep_for(later_looks, stop)) {
        if (terminal_.is_with(::getpgrp())) {
            show(name ? state_of(client, *name, stop) : "");
        }
    }
}

void Progress::show(const std::string& state) {
    const std::size_t columns = usable_columns();
    const std::string whole =
        without_passwords("waiting for " + subject_) + (state.empty() ? "" : ": ") + state;
    // The user knows the name, so that is the first to go.
    const bool fits = state.empty() || report::display_width(whole) <= columns;
    const std::string line = report::clip(fits ? whole : "waiting: " + state, columns);
    const std::scoped_lock lock{mutex_};
    if (!ended_) {
        shown_ |= replace_line(styled_ ? fmt::format("\x1b[2m{}\x1b[0m", line) : line);
    }
}

// This descriptor does not block, so a terminal that is held by Ctrl-S holds up nothing.
bool Progress::replace_line(const std::string& text) const {
    const std::string bytes = fmt::format("\r{}\x1b[K", text);
    return terminal_.is_with(::getpgrp()) &&
           ::write(terminal_.descriptor(), bytes.data(), bytes.size()) > 0;
}

} // namespace latchkey::cli
