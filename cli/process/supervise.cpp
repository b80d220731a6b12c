#include "process/supervise.hpp"

#include "process/channel.hpp"
#include "process/terminal.hpp"
#include "process/watchdog.hpp"

#include <latchkey/errors.hpp>

#include <poll.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <thread>

namespace latchkey::cli {
namespace {

using namespace std::chrono_literals;

/// Renewals are not announced, so we look this often.
constexpr int reports_per_lease = 20;

/// The wrapper's side of one run: it tells the watchdog of the lease and of signals.
class Supervisor {
public:
    Supervisor(const Supervision& supervision, const Channel& channel, const Terminal& terminal,
               pid_t watchdog)
        : lease_{supervision.lease}, signals_{supervision.signals}, channel_{&channel},
          terminal_{&terminal}, watchdog_{watchdog},
          report_interval_{std::chrono::ceil<std::chrono::milliseconds>(
              supervision.lease_length.value() / reports_per_lease)} {}

    Outcome run() {
        // The next holder is admitted when this returns, so it is in place before the start.
        const std::stop_callback on_loss{
            lease_ != nullptr ? lease_->stop_token() : std::stop_token{}, [this] {
                channel_->send(message::LeaseLost{});
                channel_->wait_until_closed();
            }};
        report_lease();
        channel_->send(message::Start{});
        while (!done_) {
            wait_for_news();
            report_lease();
            forward_signals();
            read_message();
        }
        while (::waitpid(watchdog_, nullptr, 0) < 0 && errno == EINTR) {
        }
        return outcome_;
    }

private:
    void wait_for_news() const {
        const int signals = signals_ != nullptr ? signals_->descriptor() : -1;
        std::array<pollfd, 2> watched{
            {{.fd = channel_->descriptor(), .events = POLLIN, .revents = 0},
             {.fd = signals, .events = POLLIN, .revents = 0}}};
        ::poll(watched.data(), watched.size(), static_cast<int>(report_interval_.count()));
    }

    void report_lease() const {
        if (lease_ == nullptr) {
            return;
        }
        const Instant time = now(); // read first, so that a pause here errs early
        if (const auto remaining = lease_->remaining(); remaining > 0ns) {
            channel_->send(message::LeaseLasts{time + remaining});
        } else {
            channel_->send(message::LeaseLost{});
        }
    }

    void forward_signals() const {
        if (signals_ == nullptr) {
            return;
        }
        while (const auto signal = signals_->take()) {
            const auto sender = static_cast<pid_t>(signal->ssi_pid);
            if (sender != ::getpid() && sender != watchdog_) {
                channel_->send(message::Forward{static_cast<int>(signal->ssi_signo)});
            }
        }
    }

    void read_message() {
        const auto news = channel_->receive();
        if (!news) {
            return;
        }
        if (const auto* const started = std::get_if<message::Started>(&*news)) {
            group_ = started->group;
        } else if (const auto* const failure = std::get_if<message::NotStarted>(&*news)) {
            outcome_.error = {failure->error, std::generic_category()};
        } else if (const auto* const stopped = std::get_if<message::Stopped>(&*news)) {
            stop_with_command(*stopped);
        } else if (const auto* const finished = std::get_if<message::Finished>(&*news)) {
            finish(*finished);
        } else if (std::holds_alternative<message::Closed>(*news)) {
            finish_without_watchdog();
        }
    }

    void stop_with_command(const message::Stopped& stop) {
        if (Signals::suspend(stop.signal, stop.whole_job,
                             [this] { return channel_->has_message(); })) {
            return;
        }
        // No shell is there to continue the job. As the kernel would, we ignore Ctrl-Z, and hang up
        // on a command that waits for a terminal which it will never get.
        if (stop.signal != SIGTSTP) {
            if (std::exchange(hung_up_, true)) {
                return;
            }
            channel_->send(message::Forward{SIGHUP});
        }
        channel_->send(message::Forward{SIGCONT});
    }

    void finish(const message::Finished& report) {
        const int status = report.wait_status;
        outcome_.status =
            WIFSIGNALED(status) ? status_for_signal(WTERMSIG(status)) : WEXITSTATUS(status);
        outcome_.cutoff = report.cutoff;
        if (report.had_terminal && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT) {
            signals_->command_interrupted();
        }
        done_ = true;
    }

    /// Someone killed the watchdog, and the kernel the command's group with it. Its members are not
    /// our children, so we can only look, and not for ever: nobody may be there to reap them.
    void finish_without_watchdog() {
        if (group_ != 0) {
            const Instant patience = now() + 1s;
            while (::killpg(group_, SIGKILL) == 0 && now() < patience) {
                std::this_thread::sleep_for(1ms);
            }
            terminal_->take_back_from(group_);
        }
        outcome_.status = status_for_signal(SIGKILL);
        done_ = true;
    }

    const Lease* lease_;
    Signals* signals_;
    const Channel* channel_;
    const Terminal* terminal_;
    pid_t watchdog_;
    std::chrono::milliseconds report_interval_;

    pid_t group_ = 0;
    bool hung_up_ = false;
    bool done_ = false;
    Outcome outcome_;
};

} // namespace

Outcome supervise(const Program& program, const Supervision& supervision) {
    auto [ours, theirs] = Channel::make_pair();
    std::unique_lock<std::mutex> diverted;
    Terminal terminal;
    std::optional<JobControl> job;
    if (supervision.signals != nullptr) {
        diverted = supervision.signals->divert();
        if (supervision.signals->fatal_signal() != 0) {
            throw Stopped{"a signal came before the command had started"};
        }
        terminal = Terminal::open();
        job.emplace(theirs, terminal);
    }
    PreparedProgram prepared{program, {theirs.descriptor(), terminal.descriptor()}};
    const Countdown countdown{supervision.lease_length.value(), supervision.time_limit.value(),
                              now()};
    const pid_t watchdog = Watchdog{prepared, theirs, countdown, job}.spawn(ours);
    theirs.close();
    const std::stop_callback on_stop{supervision.stop,
                                     [&channel = ours] { channel.send(message::Cancel{}); }};
    return Supervisor{supervision, ours, terminal, watchdog}.run();
}

} // namespace latchkey::cli
