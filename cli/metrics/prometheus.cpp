#include "metrics/exporter.hpp"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <concepts>
#include <memory>
#include <vector>

namespace latchkey::cli {
namespace {

prometheus::Histogram::BucketBoundaries seconds_to_hours() {
    return {0.1, 1, 5, 15, 60, 300, 900, 3600, 14400};
}

class PrometheusExporter final : public Exporter {
public:
    // A connection takes up a thread, so silent ones are soon closed.
    explicit PrometheusExporter(const std::string& address)
        : exposer_{std::vector<std::string>{"listening_ports", address, "num_threads", "4",
                                            "request_timeout_ms", "5000"}} {
        exposer_.RegisterCollectable(registry_);
    }

    void update(const Series& series, double value) override {
        switch (series.metric.type) {
        case Metric::Type::counter:
            family<prometheus::Counter>(series).Add(series.labels).Increment(value);
            break;
        case Metric::Type::gauge:
            family<prometheus::Gauge>(series).Add(series.labels).Set(value);
            break;
        case Metric::Type::histogram_of_seconds:
            family<prometheus::Histogram>(series)
                .Add(series.labels, seconds_to_hours())
                .Observe(value);
            break;
        }
    }

    void remove(const Series& series) override {
        switch (series.metric.type) {
        case Metric::Type::counter:
            remove_as<prometheus::Counter>(series);
            break;
        case Metric::Type::gauge:
            remove_as<prometheus::Gauge>(series);
            break;
        case Metric::Type::histogram_of_seconds:
            remove_as<prometheus::Histogram>(series, seconds_to_hours());
            break;
        }
    }

    [[nodiscard]] int port() const override { return exposer_.GetListeningPorts().at(0); }

private:
    /// The registry gives the same one each time, as a family does with its members.
    template <class Kind>
    prometheus::Family<Kind>& family(const Series& series) {
        return builder<Kind>()
            .Name(std::string{series.metric.name})
            .Help(std::string{series.metric.help})
            .Register(*registry_);
    }

    template <class Kind>
    static auto builder() {
        if constexpr (std::same_as<Kind, prometheus::Counter>) {
            return prometheus::BuildCounter();
        } else if constexpr (std::same_as<Kind, prometheus::Gauge>) {
            return prometheus::BuildGauge();
        } else {
            return prometheus::BuildHistogram();
        }
    }

    template <class Kind>
    void remove_as(const Series& series, const auto&... buckets) {
        prometheus::Family<Kind>& members = family<Kind>(series);
        members.Remove(&members.Add(series.labels, buckets...));
    }

    std::shared_ptr<prometheus::Registry> registry_ = std::make_shared<prometheus::Registry>();
    prometheus::Exposer exposer_;
};

} // namespace

// Never destroyed, as stopping the web server takes up to 2 s.
Exporter* latchkey_start_exporter(const char* address) {
    static auto* const exporter = new PrometheusExporter{address};
    return exporter;
}

} // namespace latchkey::cli
