#include "journal.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace bench {
namespace {

using Round = std::vector<Entry>;

void check_exclusion(std::vector<Entry>& holds, int permits) {
    std::ranges::sort(holds, {}, &Entry::granted);
    std::multiset<Clock::time_point> ends;
    for (const Entry& hold : holds) {
        ends.erase(ends.begin(), ends.lower_bound(hold.granted));
        ends.insert(hold.left);
        if (std::ssize(ends) > permits) {
            throw Violation{};
        }
    }
}

/// The last may lack some threads, and is then left out.
std::vector<Round> whole_rounds(const std::vector<Entry>& journal, std::size_t threads) {
    std::vector<Round> rounds;
    std::map<std::size_t, std::size_t> done;
    for (const Entry& entry : journal) {
        const std::size_t round = done[entry.thread]++;
        rounds.resize(std::max(rounds.size(), round + 1));
        rounds[round].push_back(entry);
    }
    std::erase_if(rounds, [&](const Round& round) { return round.size() < threads; });
    return rounds;
}

void check_none_passed_before(const Round& round, Clock::time_point opened) {
    if (std::ranges::min(round, {}, &Entry::granted).granted < opened) {
        throw Violation{};
    }
}

/// An entry for each latch, from its count-down until its last waiter woke.
std::vector<Entry> openings(const std::vector<Round>& rounds) {
    std::vector<Entry> entries;
    for (const Round& round : rounds) {
        Entry opening = std::ranges::max(round, {}, &Entry::thread);
        opening.asked = opening.granted;
        opening.granted = std::ranges::max(round, {}, &Entry::granted).granted;
        check_none_passed_before(round, opening.asked);
        entries.push_back(opening);
    }
    return entries;
}

} // namespace

std::istream& operator>>(std::istream& words, Entry& entry) {
    words >> entry.thread;
    for (Clock::time_point* time : {&entry.asked, &entry.granted, &entry.left}) {
        std::int64_t count = 0;
        words >> count;
        *time = Clock::time_point{std::chrono::nanoseconds{count}};
    }
    return words;
}

Outcome audit(const Workload& workload, std::vector<Entry> journal, Clock::time_point from,
              Clock::time_point to) {
    if (workload.is_contended()) {
        check_exclusion(journal, workload.permits);
    } else if (workload.pattern == Pattern::latch) {
        journal = openings(whole_rounds(journal, workload.all_threads()));
    } else if (workload.pattern == Pattern::barrier) {
        for (const Round& round : whole_rounds(journal, workload.all_threads())) {
            check_none_passed_before(round, std::ranges::max(round, {}, &Entry::asked).asked);
        }
    }
    Outcome outcome{.operations = std::vector<double>(workload.all_threads())};
    for (const Entry& entry : journal) {
        if (entry.granted >= from) {
            outcome.operations.at(entry.thread) += entry.granted <= to ? 1 : 0;
            outcome.waits.add(entry.granted - entry.asked);
        }
    }
    return outcome;
}

} // namespace bench
