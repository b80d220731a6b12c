// Scheduled jobs and call_once. Their runs are leases too, which holds.cpp keeps from overlapping.
//
//     ran JOB tick attempt        attempt 0 is the recovery
//
//     began ONCE                  the function started under a valid lease
//     succeeded ONCE              it is about to return
//     done ONCE asked             call_once said that it has succeeded, here or elsewhere

#include "torture/check/rules.hpp"

#include <utility>

namespace latchkey::torture {

void check_ticks(const Index& index, Findings& findings) {
    for (const auto& [job, runs] : index.all("ran")) {
        std::map<std::pair<std::int64_t, std::int64_t>, const Record*> earlier;
        for (const Record* run : runs) {
            ++findings.seen["runs of jobs"];
            // No excuse for lost data: a job that is stored anew runs no tick from before that.
            if (const Record* same =
                    std::exchange(earlier[{(*run)["tick"], (*run)["attempt"]}], run)) {
                accuse(findings, Rule::one_run, {same, run});
            }
        }
    }
}

void check_once(const Index& index, Findings& findings) {
    for (const auto& [name, reports] : index.all("done")) {
        ++findings.seen["once-only functions done"];
        const Records& successes = index.of("succeeded", name);
        if (successes.empty() || successes.front()->time > reports.front()->time) {
            accuse(findings, Rule::early_done, {reports.front()});
        }
        for (const Record* began : index.of("began", name)) {
            const Record* known = nullptr;
            for (const Record* done : reports) {
                if (done->time < began->time &&
                    (known == nullptr || done->time_of("asked") > known->time_of("asked"))) {
                    known = done;
                }
            }
            if (known == nullptr) {
                continue;
            }
            if (index.wipe_between(name, known->time_of("asked"), began->time)) {
                ++findings.excused["call_once ran again, as its success was lost with the data"];
            } else {
                accuse(findings, Rule::one_run, {known, began});
            }
        }
    }
}

} // namespace latchkey::torture
