#include "cron/daemon.hpp"

#include "cron/crontab.hpp"
#include "cron/metrics.hpp"
#include "process/descriptor.hpp"
#include "process/supervise.hpp"

#include <latchkey/errors.hpp>
#include <latchkey/text.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <set>
#include <stdexcept>
#include <thread>

namespace latchkey::cli {
namespace {

Descriptor file_holding(std::string_view text) {
    Descriptor file{checked(::memfd_create("input", MFD_CLOEXEC), "memfd_create")};
    checked(static_cast<int>(::pwrite(file.get(), text.data(), text.size(), 0)), "pwrite");
    return file;
}

/// Throws unless the command succeeds.
void execute(const CrontabCommand& command, const Run& run, Duration lease) {
    const Descriptor input = file_holding(command.input);
    Program program{.arguments = {command.shell(), "-c", command.text},
                    .environment = command.environment,
                    .input = input.get()};
    program.environment["LATCHKEY_JOB"] = run.job;
    program.environment["LATCHKEY_TICK"] = to_rfc3339(run.tick, run.zone);
    program.environment["LATCHKEY_ATTEMPT"] = std::to_string(run.attempt);
    program.environment["LATCHKEY_TOKEN"] = std::to_string(run.token);
    const Outcome outcome = supervise(
        program, {.lease = run.lease.get(), .lease_length = lease, .stop = run.stop_token});
    if (outcome.error) {
        throw std::system_error{outcome.error, "cannot run " + quote(command.shell())};
    }
    if (outcome.cutoff != Cutoff::none) {
        throw std::runtime_error{"it was ended, because its lease was about to run out"};
    }
    if (outcome.status != 0) {
        throw std::runtime_error{fmt::format("exit status {}", outcome.status)};
    }
}

JobOptions options_for(const CrontabJob& job, const DaemonSettings& settings) {
    JobOptions options = settings.job;
    options.version = job.version;
    if (settings.recover) {
        const CrontabCommand recovery{
            .text = *settings.recover, .input = {}, .environment = job.command.environment};
        options.recover = [recovery, lease = options.lease](const Run& run,
                                                            const std::exception_ptr& error) {
            CrontabCommand command = recovery;
            try {
                std::rethrow_exception(error);
            } catch (const std::exception& thrown) {
                command.environment["LATCHKEY_ERROR"] = thrown.what();
            }
            execute(command, run, lease);
        };
    }
    return options;
}

/// Blocks the signals that the daemon waits for, and SIGPIPE, so that a closed log ends no job.
sigset_t take_over_signals() {
    sigset_t signals{};
    ::sigemptyset(&signals);
    for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGCHLD, SIGPIPE}) {
        ::sigaddset(&signals, signal);
    }
    ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    return signals;
}

class Daemon {
public:
    Daemon(const std::function<Client(Observer)>& connect, const DaemonSettings& settings)
        : settings_{settings},
          metrics_{settings.metrics ? std::make_shared<CronMetrics>() : nullptr},
          client_{connect(observer())}, pending_{read_crontab(settings.crontab)},
          signals_{take_over_signals()},
          scheduler_{client_,
                     {.grace = settings.grace,
                      .on_event = [style = settings.style](const JobEvent& event) {
                          log_event(event, style);
                      }}} {
        if (settings.metrics) {
            notice("metrics", "serving metrics at " + metrics_->serve(*settings.metrics));
        }
        client_.ping();
        apply();
    }

    void run() {
        for (int signal = next_signal(); signal != SIGTERM && signal != SIGINT;
             signal = next_signal()) {
            try {
                if (signal == SIGHUP) {
                    reload();
                }
                apply();
            } catch (const std::invalid_argument& error) {
                notice("trouble", fmt::format("not reloaded: {}", error.what()));
                pending_.reset();
            } catch (const Error& error) {
                notice("trouble", fmt::format("the reload will be tried again: {}", error.what()));
            }
        }
        drain();
    }

private:
    [[nodiscard]] Observer observer() const {
        return metrics_ ? Observer{std::bind_front(&CronMetrics::observe, metrics_)} : nullptr;
    }

    void notice(std::string_view event, std::string_view message) const {
        log_notice(event, message, settings_.style);
    }

    /// Reaps meanwhile, since every orphan of a container comes to its first process.
    [[nodiscard]] int next_signal() const {
        constexpr timespec until_next_try{.tv_sec = 5, .tv_nsec = 0};
        const int signal = ::sigtimedwait(&signals_, nullptr, pending_ ? &until_next_try : nullptr);
        while (::waitpid(-1, nullptr, WNOHANG) > 0) {
        }
        return signal;
    }

    // A pipe would read as empty the second time, and every job would be dropped.
    void reload() {
        struct stat file{};
        if (::stat(settings_.crontab.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) {
            throw std::invalid_argument{quote(settings_.crontab) + " is not a file"};
        }
        pending_ = read_crontab(settings_.crontab);
    }

    void apply() {
        if (!pending_) {
            return;
        }
        std::set<std::string> stale = names_;
        for (const CrontabJob& job : *pending_) {
            stale.erase(name_of(job));
        }
        for (const std::string& name : stale) {
            scheduler_.remove(name);
            names_.erase(name);
            if (metrics_) {
                metrics_->remove_job(name);
            }
            notice("removed", fmt::format("job {} is removed", quote(name)));
        }
        for (const CrontabJob& job : *pending_) {
            add(job);
        }
        pending_.reset();
        notice("ready", fmt::format("running {} {} from {}", names_.size(),
                                    names_.size() == 1 ? "job" : "jobs", quote(settings_.crontab)));
    }

    void add(const CrontabJob& job) {
        const std::string name = name_of(job);
        const auto body = [command = job.command, lease = settings_.job.lease](const Run& run) {
            execute(command, run, lease);
        };
        if (metrics_) {
            metrics_->add_job(name);
        }
        scheduler_.add(name, job.schedules, body, options_for(job, settings_));
        if (names_.insert(name).second) {
            notice("added",
                   fmt::format("job {} is line {}", quote(name), fmt::join(job.lines, " and ")));
        }
    }

    [[nodiscard]] std::string name_of(const CrontabJob& job) const {
        return settings_.group + "/" + job.name;
    }

    void drain() {
        notice("draining", "letting running jobs finish; another TERM or INT ends them");
        pending_.reset();
        std::atomic<bool> drained = false;
        const std::jthread patient{[&] {
            scheduler_.stop();
            drained = true;
            ::kill(::getpid(), SIGCHLD);
        }};
        while (!drained) {
            if (const int signal = next_signal(); signal == SIGTERM || signal == SIGINT) {
                scheduler_.stop({});
            }
        }
        notice("exiting", "all jobs have ended");
    }

    const DaemonSettings& settings_;
    std::shared_ptr<CronMetrics> metrics_;
    Client client_;
    /// Read from the file, and not all on the server yet.
    std::optional<std::vector<CrontabJob>> pending_;
    sigset_t signals_;
    std::set<std::string> names_;
    Scheduler scheduler_;
};

} // namespace

void run_daemon(const std::function<Client(Observer)>& connect, const DaemonSettings& settings) {
    Daemon{connect, settings}.run();
}

} // namespace latchkey::cli
