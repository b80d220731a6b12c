#pragma once

#include "testing/posix.hpp"

#include <chrono>
#include <cstdint>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace latchkey::torture {

using namespace std::chrono_literals;

/// On the machine's monotonic clock, which all processes of a run share.
using Time = std::chrono::nanoseconds;

[[nodiscard]] Time now();

struct Value {
    Value(std::string_view key, std::int64_t value) : name{key}, number{value} {}
    Value(std::string_view key, Time value) : Value{key, value.count()} {}

    std::string name;
    std::int64_t number;
};

/// One line of a history: `TIME WHO KIND OBJECT NAME=NUMBER... # NOTE`. Each file in check/ opens
/// with the kinds that it reads.
struct Record {
    Time time{};
    /// `2.7` is the seventh process to be worker 2.
    std::string who{};
    std::string kind{};
    std::string object{};
    std::vector<Value> values{};
    std::string note{};

    /// These throw if there is no such value, so that no rule passes for want of one.
    [[nodiscard]] std::int64_t operator[](std::string_view name) const;
    [[nodiscard]] Time time_of(std::string_view name) const { return Time{(*this)[name]}; }
};

using History = std::vector<Record>;

[[nodiscard]] std::string to_line(const Record& record);
[[nodiscard]] Record from_line(std::string_view line);

/// Appends to a history. A record is one write, so many threads and processes share the file, and
/// what a killed process recorded is there.
class Journal {
public:
    Journal(const std::string& path, std::string who);

    void record(std::string_view kind, std::string_view object, std::vector<Value> values = {},
                std::string_view note = {}) const;
    void record_at(Time time, std::string_view kind, std::string_view object,
                   std::vector<Value> values = {}, std::string_view note = {}) const;

private:
    testing::Descriptor file_;
    std::string who_;
};

/// Reads a history while it grows.
class HistoryReader {
public:
    explicit HistoryReader(const std::string& path);

    /// Every whole line so far, in the order of writing, which is only nearly that of time.
    const History& read();

private:
    std::ifstream file_;
    std::string unfinished_;
    History history_;
};

} // namespace latchkey::torture
