#include "commands.hpp"
#include "connect.hpp"
#include "exit_status.hpp"
#include "output.hpp"
#include "process/signals.hpp"
#include "report/board.hpp"
#include "report/json.hpp"
#include "report/options.hpp"
#include "report/screen.hpp"

#include <latchkey/errors.hpp>
#include <latchkey/sleep.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <limits>
#include <mutex>
#include <stdexcept>
#include <thread>

namespace latchkey::cli::top_command {
namespace {

using namespace std::chrono_literals;
using report::Screen;

constexpr Option interval_option{.letter = 'd',
                                 .names = "interval delay",
                                 .value = "DUR",
                                 .help = "Look this often (default: 1s)"};
constexpr std::size_t tallest_screen = 500;

/// Surveys again and again on a thread of its own, so that keys work while the server is slow.
class Surveyor {
public:
    struct News {
        std::optional<report::Board> board;
        /// Why the latest survey failed, if it did.
        std::string trouble;
    };

    Surveyor(const Client& client, const std::string& pattern, Duration interval)
        : thread_{
              [=, this](const std::stop_token& stop) { run(client, pattern, interval, stop); }} {}

    /// Readable while there is news.
    [[nodiscard]] int descriptor() const { return ready_.get(); }

    /// Throws what the first survey threw.
    [[nodiscard]] News take() {
        eventfd_t count = 0;
        ::eventfd_read(ready_.get(), &count);
        const std::scoped_lock lock{mutex_};
        if (first_failure_) {
            std::rethrow_exception(first_failure_);
        }
        return news_;
    }

private:
    void run(const Client& client, const std::string& pattern, Duration interval,
             const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            const auto start = std::chrono::steady_clock::now();
            std::chrono::nanoseconds pause = interval.value();
            try {
                auto board = report::survey(client, pattern, tallest_screen, Detail::summary, stop);
                // However many objects there are, it keeps the server busy a fifth of the time.
                pause = std::max(pause, 4 * (std::chrono::steady_clock::now() - start));
                const std::scoped_lock lock{mutex_};
                news_ = {.board = std::move(board), .trouble = {}};
            } catch (const std::exception& error) {
                const std::scoped_lock lock{mutex_};
                news_.trouble = without_passwords(error.what());
                first_failure_ = news_.board ? nullptr : std::current_exception();
            }
            ::eventfd_write(ready_.get(), 1);
            sleep_for(pause, stop);
        }
    }

    Descriptor ready_{checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")};
    std::mutex mutex_;
    News news_;
    std::exception_ptr first_failure_;
    std::jthread thread_;
};

Screen::Tone tone_of(const ObjectInfo& object) {
    if (!object.cause.empty()) {
        return Screen::Tone::alarm;
    }
    return object.waiter_count > 0 ? Screen::Tone::busy : Screen::Tone::plain;
}

std::vector<Screen::Line> page(Surveyor::News news, const std::string& server) {
    if (!news.board) {
        return {{.text = "Looking at " + server}};
    }
    const auto [rows, columns] = Screen::size();
    std::vector<Screen::Line> lines{
        {.text = fmt::format("{} on {}; q quits", report::totals(*news.board), server)}};
    if (!news.trouble.empty()) {
        lines.push_back({.text = "Out of date: " + news.trouble, .tone = Screen::Tone::alarm});
    }
    std::vector<ObjectInfo>& ranking = news.board->ranking;
    ranking.resize(std::min(ranking.size(), rows - std::min(rows, lines.size() + 1)));
    for (std::size_t row = 0; std::string& text : report::board_lines(*news.board, columns)) {
        lines.push_back({.text = std::move(text),
                         .tone = row == 0 ? Screen::Tone::heading : tone_of(ranking[row - 1])});
        ++row;
    }
    return lines;
}

bool quit_was_typed() {
    char key = 0;
    return ::read(STDIN_FILENO, &key, 1) <= 0 || key == 'q' || key == 'Q';
}

/// Returns the exit status.
int watch(Surveyor& surveyor, const std::string& server, Signals& signals) {
    const auto diverted = signals.divert();
    if (signals.fatal_signal() != 0) {
        return status_for_signal(signals.fatal_signal());
    }
    for (std::optional<Screen> screen{std::in_place};;) {
        screen->draw(page(surveyor.take(), server));
        std::array<pollfd, 3> watched{
            {{.fd = screen->has_keys() ? STDIN_FILENO : -1, .events = POLLIN, .revents = 0},
             {.fd = signals.descriptor(), .events = POLLIN, .revents = 0},
             {.fd = surveyor.descriptor(), .events = POLLIN, .revents = 0}}};
        ::poll(watched.data(), watched.size(), -1);
        while (const auto taken = signals.take()) {
            const auto signal = static_cast<int>(taken->ssi_signo);
            if (signal == SIGTSTP || signal == SIGCONT) {
                screen.reset();
                if (signal == SIGTSTP) {
                    Signals::suspend(signal, false, [] { return false; });
                }
                screen.emplace();
                watched[0].revents = 0;
            } else if (signal != SIGWINCH && signal != SIGURG) {
                return status_for_signal(signal);
            }
        }
        if (watched[0].revents != 0 && quit_was_typed()) {
            return exit_status::success;
        }
    }
}

int print_once(const Arguments& arguments) {
    constexpr std::size_t all = std::numeric_limits<std::size_t>::max();
    const bool json = arguments.has(report::json_flag);
    const report::Board board = report::survey(connect(arguments), report::pattern_in(arguments),
                                               all, json ? Detail::full : Detail::summary);
    if (json) {
        report::JsonArray array;
        for (const ObjectInfo& object : board.ranking) {
            array.print(report::json_of(object));
        }
        array.finish();
    } else {
        print(fmt::format("{}\n{}\n", report::totals(board),
                          fmt::join(report::board_lines(board, all), "\n")));
    }
    return exit_status::success;
}

int top(const Arguments& arguments) {
    const Duration interval = arguments.duration(interval_option).value_or(1s);
    if (interval < 100ms || interval > 24h) {
        throw std::invalid_argument{"--interval must be from 100ms to 1d"};
    }
    if (arguments.has(report::json_flag) || !Screen::is_available()) {
        return print_once(arguments);
    }
    Signals signals;
    const Client client = connect(arguments);
    Surveyor surveyor{client, report::pattern_in(arguments), interval};
    const int status = watch(surveyor, client.address(), signals);
    signals.pass_on_keyboard_interrupt(status);
    return status;
}

} // namespace

Commands forms() {
    return {{.name = "top",
             .summary = "Watch the objects live, most contended first",
             .operands = {"[PATTERN]"},
             .options = {interval_option, report::json_flag},
             .description =
                 "Objects with the most waiters come first, and then those held longest. q or\n"
                 "Ctrl-C ends it. In a pipe, or with --json, it prints the ranking once.",
             .examples = "latchkey top\n"
                         "latchkey top 'orders/*' | head",
             .run = top}};
}

} // namespace latchkey::cli::top_command
