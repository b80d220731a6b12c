#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace latchkey::cli {

struct Metric {
    enum class Type : std::uint8_t { counter, gauge, histogram_of_seconds };

    Type type;
    std::string_view name;
    std::string_view help;

    friend auto operator<=>(const Metric&, const Metric&) = default;
};

struct Series {
    Metric metric;
    std::map<std::string, std::string> labels{};

    friend auto operator<=>(const Series&, const Series&) = default;
};

/// Serves metrics over HTTP. It lives in a module, so that only a command that asks for metrics
/// takes the time to load prometheus-cpp and its web server, or needs them installed.
class Exporter {
public:
    virtual ~Exporter() = default;

    /// Adds to a counter, sets a gauge, or puts a sample in a histogram.
    virtual void update(const Series& series, double value) = 0;
    virtual void remove(const Series& series) = 0;

    [[nodiscard]] virtual int port() const = 0;
};

/// The module's one symbol, to be called once. `address` is a numeric `HOST:PORT`. Throws if it
/// cannot listen there. The exporter serves until the process ends.
extern "C" Exporter* latchkey_start_exporter(const char* address);

} // namespace latchkey::cli
