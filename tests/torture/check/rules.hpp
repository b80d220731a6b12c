#pragma once

#include "torture/check/check.hpp"

#include <initializer_list>
#include <map>
#include <string_view>
#include <vector>

namespace latchkey::torture {

/// In order of time.
using Records = std::vector<const Record*>;

/// A history, sorted by kind and object. The run itself records:
///
///     wiped OBJECT from    the object's server was killed at `from`, and is back without its data
///     hindered WHO from    since `from`, this process was stopped or cut off
class Index {
public:
    explicit Index(const History& history);

    [[nodiscard]] const std::map<std::string_view, Records>& all(std::string_view kind) const;
    [[nodiscard]] const Records& of(std::string_view kind, std::string_view object) const;

    /// The last wipe that can have come between a request made at `asked` and a sight at `seen`.
    [[nodiscard]] const Record* wipe_between(std::string_view object, Time asked, Time seen) const;
    [[nodiscard]] bool hindered_between(std::string_view who, Time from, Time to) const;

private:
    std::map<std::string_view, std::map<std::string_view, Records>> records_;
};

void accuse(Findings& findings, Rule rule, const Records& evidence);

void check_holds(const Index& index, Findings& findings);
void check_latches(const Index& index, Findings& findings);
void check_barriers(const Index& index, Findings& findings);
void check_phasers(const Index& index, Findings& findings);
void check_ticks(const Index& index, Findings& findings);
void check_once(const Index& index, Findings& findings);
void check_progress(const Index& index, Findings& findings);
void check_resources(const Index& index, Findings& findings);

} // namespace latchkey::torture
