#pragma once

#include "metrics/listener.hpp"

#include <latchkey/observer.hpp>

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

namespace latchkey::cli {

/// The metrics of `cron run`. Thread-safe. A job appears by its name, and never by its command.
class CronMetrics {
public:
    /// Comes before all else, and starts threads. Returns the URL to scrape.
    std::string serve(std::string_view address);

    /// Only jobs that have been added are counted, and a removed one leaves no series behind.
    void add_job(const std::string& name);
    void remove_job(const std::string& name);

    void observe(const ClientEvent& event);

private:
    void update(const std::string& job, Series series, double value);
    void on_job(const JobEvent& event);

    std::mutex mutex_;
    Exporter* exporter_ = nullptr;
    std::map<std::string, std::set<Series>> jobs_;
};

} // namespace latchkey::cli
