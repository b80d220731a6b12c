#include "jobs/zone.hpp"

#include <latchkey/text.hpp>
#include <latchkey/timestamp.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace latchkey {
namespace jobs {

cctz::time_zone load_zone(std::string_view name) {
    // cctz would also open any path, or "localtime", which mean something else on each replica.
    const bool is_name =
        !name.empty() && !name.starts_with('/') && name != "localtime" &&
        std::ranges::all_of(name, [](unsigned char c) {
            return std::isalnum(c) != 0 || c == '/' || c == '_' || c == '+' || c == '-';
        });
    cctz::time_zone zone;
    if (!is_name || !cctz::load_time_zone(std::string{name}, &zone)) {
        throw std::invalid_argument{fmt::format(
            "unknown time zone {}; give an IANA name such as Asia/Seoul or UTC, and check that "
            "tzdata is installed",
            quote(name))};
    }
    return zone;
}

std::string machine_zone() {
    const char* const variable = std::getenv("TZ"); // NOLINT(concurrency-mt-unsafe)
    std::string_view setting = variable ? variable : "/etc/localtime";
    if (setting.starts_with(':')) {
        setting.remove_prefix(1);
    }
    if (setting.empty()) {
        return "UTC";
    }
    if (!setting.starts_with('/')) {
        try {
            static_cast<void>(load_zone(setting));
        } catch (const std::invalid_argument& error) {
            throw std::invalid_argument{fmt::format("the variable TZ has an {}", error.what())};
        }
        return std::string{setting};
    }
    std::error_code missing;
    const std::string path = std::filesystem::canonical(setting, missing);
    if (missing) {
        return "UTC";
    }
    constexpr std::string_view directory = "/zoneinfo/";
    const auto at = path.find(directory);
    if (at == std::string::npos) {
        throw std::invalid_argument{
            fmt::format("this machine's time zone has no name, because {} is not a link into "
                        "zoneinfo; state the zone, or set TZ to a name such as Asia/Seoul",
                        printable(setting))};
    }
    return path.substr(at + directory.size());
}

} // namespace jobs

std::string to_rfc3339(Timestamp time, std::string_view zone) {
    const bool whole = time == std::chrono::floor<std::chrono::seconds>(time);
    return cctz::format(whole ? "%E4Y-%m-%dT%H:%M:%S%Ez" : "%E4Y-%m-%dT%H:%M:%E3S%Ez", time,
                        jobs::load_zone(zone));
}

Timestamp parse_rfc3339(std::string_view text) {
    for (const char* const format :
         {"%E4Y-%m-%dT%H:%M:%E*S%Ez", "%E4Y-%m-%dt%H:%M:%E*S%Ez", "%E4Y-%m-%d %H:%M:%E*S%Ez"}) {
        if (Timestamp time; cctz::parse(format, std::string{text}, cctz::utc_time_zone(), &time)) {
            return time;
        }
    }
    throw std::invalid_argument{
        fmt::format("{} is not an RFC 3339 time; write it like 2027-01-02T01:30:00+09:00 or "
                    "2027-01-01T16:30:00Z",
                    quote(text))};
}

} // namespace latchkey
