#include "torture/history.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace latchkey::torture {
namespace {

std::string take_word(std::string_view& text) {
    std::string word{text.substr(0, text.find(' '))};
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    return word;
}

} // namespace

Time now() {
    return std::chrono::steady_clock::now().time_since_epoch();
}

std::int64_t Record::operator[](std::string_view name) const {
    for (const Value& value : values) {
        if (value.name == name) {
            return value.number;
        }
    }
    throw std::runtime_error{fmt::format("this record has no {}: {}", name, to_line(*this))};
}

std::string to_line(const Record& record) {
    auto line =
        fmt::format("{} {} {} {}", record.time.count(), record.who, record.kind, record.object);
    for (const Value& value : record.values) {
        line += fmt::format(" {}={}", value.name, value.number);
    }
    return record.note.empty() ? line : line + " # " + printable(record.note);
}

Record from_line(std::string_view line) {
    Record record{.time = Time{std::stoll(take_word(line))},
                  .who = take_word(line),
                  .kind = take_word(line),
                  .object = take_word(line)};
    while (!line.empty() && !line.starts_with("# ")) {
        const std::string word = take_word(line);
        const auto equals = word.find('=');
        record.values.emplace_back(word.substr(0, equals), std::stoll(word.substr(equals + 1)));
    }
    record.note = line.empty() ? line : line.substr(2);
    return record;
}

Journal::Journal(const std::string& path, std::string who)
    : file_{testing::checked(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644),
                             "open the history")},
      who_{std::move(who)} {}

void Journal::record(std::string_view kind, std::string_view object, std::vector<Value> values,
                     std::string_view note) const {
    record_at(now(), kind, object, std::move(values), note);
}

void Journal::record_at(Time time, std::string_view kind, std::string_view object,
                        std::vector<Value> values, std::string_view note) const {
    // A kill can cut a write short. The newline in front keeps the next record whole, and the
    // reader drops a line without its full stop.
    const std::string line = '\n' +
                             to_line({time, who_, std::string{kind}, std::string{object},
                                      std::move(values), std::string{note}}) +
                             " .";
    if (::write(file_.get(), line.data(), line.size()) != std::ssize(line)) {
        throw std::runtime_error{"cannot write the history"};
    }
}

HistoryReader::HistoryReader(const std::string& path) : file_{path} {
    if (!file_) {
        throw std::runtime_error{fmt::format("cannot read the history {}", quote(path))};
    }
}

const History& HistoryReader::read() {
    file_.clear();
    for (std::string part; std::getline(file_, part);) {
        unfinished_ += part;
        const bool whole = unfinished_.ends_with(" .");
        if (whole) {
            history_.push_back(from_line({unfinished_.data(), unfinished_.size() - 2}));
        }
        if (whole || !file_.eof()) {
            unfinished_.clear();
        }
    }
    return history_;
}

} // namespace latchkey::torture
