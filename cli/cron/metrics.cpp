#include "cron/metrics.hpp"

#include <latchkey/text.hpp>

#include <chrono>
#include <utility>

namespace latchkey::cli {
namespace {

namespace metric {
using enum Metric::Type;

constexpr Metric attempts{counter, "latchkey_job_attempts_total", "Attempts that have ended."};
constexpr Metric recoveries{counter, "latchkey_job_recoveries_total",
                            "Runs of --recover that have ended."};
constexpr Metric skipped{counter, "latchkey_job_skipped_ticks_total", "Ticks that did not run."};
constexpr Metric losses{counter, "latchkey_job_leases_lost_total",
                        "Runs on this host that lost their lease."};
constexpr Metric troubles{counter, "latchkey_job_troubles_total",
                          "Times that this host could not follow the job."};
constexpr Metric running{gauge, "latchkey_job_running", "1 while this host runs the job."};
constexpr Metric last_success{gauge, "latchkey_job_last_success_timestamp_seconds",
                              "When an attempt last succeeded on this host."};
constexpr Metric duration{histogram_of_seconds, "latchkey_job_duration_seconds",
                          "How long attempts took."};
constexpr Metric disconnects{counter, "latchkey_disconnects_total",
                             "Connections to the server that broke."};
constexpr Metric reconnects{counter, "latchkey_reconnects_total",
                            "Broken connections that were replaced."};
constexpr Metric dropped{counter, "latchkey_events_dropped_total",
                         "Events that these metrics have missed."};
} // namespace metric

Series with_outcome(const Metric& metric, JobOutcome outcome) {
    return {.metric = metric, .labels = {{"outcome", std::string{to_string(outcome)}}}};
}

double in_seconds(std::chrono::duration<double> time) {
    return time.count();
}

} // namespace

std::string CronMetrics::serve(std::string_view address) {
    const Listener listener = listen_for_scrapes(address);
    const std::scoped_lock lock{mutex_};
    exporter_ = listener.exporter;
    for (const Metric& each : {metric::disconnects, metric::reconnects, metric::dropped}) {
        exporter_->update({each}, 0);
    }
    return listener.url;
}

// A counter that first appears at 1 shows no increase, so each starts at 0.
void CronMetrics::add_job(const std::string& name) {
    const std::scoped_lock lock{mutex_};
    if (!jobs_.try_emplace(name).second) {
        return;
    }
    using enum JobOutcome;
    for (const JobOutcome outcome : {succeeded, failed, timed_out, stopped, died}) {
        update(name, with_outcome(metric::attempts, outcome), 0);
        update(name, with_outcome(metric::recoveries, outcome), 0);
    }
    for (const Metric& each :
         {metric::skipped, metric::losses, metric::troubles, metric::running}) {
        update(name, {each}, 0);
    }
}

void CronMetrics::remove_job(const std::string& name) {
    const std::scoped_lock lock{mutex_};
    for (const Series& series : jobs_[name]) {
        exporter_->remove(series);
    }
    jobs_.erase(name);
}

void CronMetrics::observe(const ClientEvent& event) {
    const std::scoped_lock lock{mutex_};
    if (const auto* const of_job = std::get_if<JobEvent>(&event)) {
        on_job(*of_job);
    } else if (const auto* const began = std::get_if<HoldBegan>(&event)) {
        update(began->name, {metric::running}, 1);
    } else if (const auto* const ended = std::get_if<HoldEnded>(&event)) {
        update(ended->name, {metric::running}, 0);
        update(ended->name, {metric::losses}, ended->lost ? 1 : 0);
    } else if (std::holds_alternative<Disconnected>(event)) {
        exporter_->update({metric::disconnects}, 1);
    } else if (std::holds_alternative<Reconnected>(event)) {
        exporter_->update({metric::reconnects}, 1);
    } else if (const auto* const gap = std::get_if<EventsDropped>(&event)) {
        exporter_->update({metric::dropped}, static_cast<double>(gap->count));
    }
}

void CronMetrics::on_job(const JobEvent& event) {
    const JobRecord& record = event.record;
    if (event.kind != JobEvent::Kind::recorded) {
        update(event.job, {metric::troubles}, event.kind == JobEvent::Kind::trouble ? 1 : 0);
    } else if (record.outcome == JobOutcome::skipped) {
        update(event.job, {metric::skipped}, static_cast<double>(record.ticks));
    } else if (record.recovery) {
        update(event.job, with_outcome(metric::recoveries, record.outcome), 1);
    } else {
        update(event.job, {metric::duration}, in_seconds(record.duration.value()));
        if (record.outcome == JobOutcome::succeeded) {
            const auto end = record.started + record.duration.value();
            update(event.job, {metric::last_success}, in_seconds(end.time_since_epoch()));
        }
        update(event.job, with_outcome(metric::attempts, record.outcome), 1);
    }
}

// Prometheus keeps the label `job` for itself, and refuses a whole scrape that is not UTF-8.
void CronMetrics::update(const std::string& job, Series series, double value) {
    if (const auto known = jobs_.find(job); known != jobs_.end()) {
        series.labels["name"] = printable(job);
        exporter_->update(series, value);
        known->second.insert(std::move(series));
    }
}

} // namespace latchkey::cli
