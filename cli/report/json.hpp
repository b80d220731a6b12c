#pragma once

#include <latchkey/inspect.hpp>
#include <latchkey/job_history.hpp>

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>

namespace latchkey::cli::report {

using Json = nlohmann::ordered_json;

/// ASCII only, so that no name can steer a terminal. A byte that is not UTF-8 becomes U+FFFD.
[[nodiscard]] std::string json_text(const Json& json);
[[nodiscard]] std::string json_line(const Json& json);

/// Prints an array of any length in little memory, an element on each line.
class JsonArray {
public:
    void print(const Json& element);
    void finish();

private:
    std::string unprinted_;
    bool empty_ = true;
};

[[nodiscard]] Json json_of(const JobRecord& record, std::string_view zone);
[[nodiscard]] Json json_of(const ObjectInfo& object);

} // namespace latchkey::cli::report
