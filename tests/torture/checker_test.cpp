#include "testing/temporary_directory.hpp"
#include "torture/check/check.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

namespace latchkey::torture {
namespace {

/// Reads a history whose times are in milliseconds.
History made_up(const std::string& text) {
    History history;
    std::istringstream lines{text};
    for (std::string line; std::getline(lines >> std::ws, line);) {
        Record& record = history.emplace_back(from_line(line));
        record.time *= 1'000'000;
        for (auto& [name, number] : record.values) {
            const bool is_time =
                name == "asked" || name == "from" || name == "lease" || name == "limit";
            number *= is_time && record.kind != "bounded" ? 1'000'000 : 1;
        }
    }
    return history;
}

/// "fine", "excused", or what was broken.
std::string verdict(const std::string& text) {
    const Findings findings = check(made_up(text));
    std::string broken;
    for (const Violation& violation : findings.violations) {
        broken += describe(violation.rule);
    }
    if (!broken.empty()) {
        return broken;
    }
    return findings.excused.empty() ? "fine" : "excused";
}

struct Hold {
    const char* who;
    int from;
    int to;
    std::int64_t token;
    int weight = 1;
    int capacity = 1;
    int asked = from - 1;
    int limit = 0;
};

std::string held(const Hold& hold) {
    std::ostringstream text;
    text << hold.from << ' ' << hold.who << " granted x token=" << hold.token
         << " asked=" << hold.asked << " weight=" << hold.weight << " capacity=" << hold.capacity
         << " limit=" << hold.limit << '\n'
         << hold.to << ' ' << hold.who << " valid x token=" << hold.token << '\n';
    return text.str();
}

TEST(TortureChecker, AcceptsHoldsInTurnWhateverTheOrderOfTheLines) {
    EXPECT_EQ(verdict(held({"b", 21, 30, 2}) + held({"a", 10, 20, 1})), "fine");
}

TEST(TortureChecker, CatchesTwoHoldersOfALock) {
    EXPECT_EQ(verdict(held({"a", 10, 20, 1}) + held({"b", 19, 30, 2})), describe(Rule::exclusion));
}

TEST(TortureChecker, AddsUpWeights) {
    const auto two = held({"a", 10, 90, 1, 2, 5}) + held({"b", 20, 90, 2, 2, 5});
    EXPECT_EQ(verdict(two + held({"c", 30, 40, 3, 1, 5})), "fine");
    EXPECT_EQ(verdict(two + held({"c", 30, 40, 3, 2, 5})), describe(Rule::exclusion));
}

TEST(TortureChecker, AdmitsReadersBesideAWriterOnlyAfterItsDowngrade) {
    const auto writer = held({"a", 10, 90, 1, 9, 9}) + "50 a downgraded x token=1 weight=1\n";
    EXPECT_EQ(verdict(writer + held({"b", 51, 60, 2, 1, 9})), "fine");
    EXPECT_EQ(verdict(writer + held({"b", 49, 60, 2, 1, 9})), describe(Rule::exclusion));
    EXPECT_EQ(verdict(writer + held({"b", 51, 60, 2, 9, 9})), describe(Rule::exclusion));
}

TEST(TortureChecker, DoesNotCountALeaseThatWasNeverSeenValid) {
    EXPECT_EQ(verdict(held({"b", 10, 30, 2}) +
                      "20 a granted x token=1 asked=1 weight=1 capacity=1 limit=0"),
              "fine");
}

TEST(TortureChecker, ExcusesAnOverlapOnlyIfNeitherSideCouldKnowOfARestart) {
    const auto old = held({"a", 1000, 5000, 5});
    const auto next = held({"b", 4200, 4300, 6});
    const std::string wiped = "2100 run wiped x from=2000\n";
    const std::string stopped = "4900 run hindered a from=1500\n";
    const auto overlap = describe(Rule::exclusion);
    EXPECT_EQ(verdict(old + next + wiped + stopped), "excused");

    EXPECT_EQ(verdict(old + next + wiped), overlap);
    EXPECT_EQ(verdict(old + next + stopped), overlap);
    EXPECT_EQ(verdict(old + next + stopped + "2100 run wiped another from=2000"), overlap);
    EXPECT_EQ(verdict(old + next + stopped + "600 run wiped x from=500"), overlap);
    EXPECT_EQ(verdict(old + next + wiped + "1900 run hindered a from=1500"), overlap);
    EXPECT_EQ(verdict(old + next + wiped + "4900 run hindered b from=1500"), overlap);
    EXPECT_EQ(verdict(old + next + wiped + stopped + held({"b", 100, 200, 1})), overlap)
        << "it knew the earlier server";
    EXPECT_EQ(verdict(old + held({"b", 3900, 4000, 6}) + wiped + stopped), overlap)
        << "it did not wait for min_uptime";
}

TEST(TortureChecker, CatchesATokenThatFallsRepeatsOrIsTooLarge) {
    const auto first = held({"a", 10, 20, 7});
    EXPECT_EQ(verdict(first + held({"b", 30, 40, 6, 1, 1, 5})), describe(Rule::tokens));
    EXPECT_EQ(verdict(first + held({"b", 30, 40, 7})), describe(Rule::tokens));
    EXPECT_EQ(verdict(first + held({"b", 30, 40, std::int64_t{1} << 53U})), describe(Rule::tokens));
    EXPECT_EQ(verdict(first + "25 run wiped x from=24\n" + held({"b", 30, 40, 1})),
              describe(Rule::tokens));
}

TEST(TortureChecker, OrdersTheTokensOfPermitsOnlyIfOneWasGrantedBeforeTheOtherWasAskedFor) {
    const auto first = held({"a", 10, 50, 7, 1, 2});
    EXPECT_EQ(verdict(first + held({"b", 30, 40, 6, 1, 2, 5})), "fine");
    EXPECT_EQ(verdict(first + held({"b", 30, 40, 6, 1, 2, 15})), describe(Rule::tokens));
}

TEST(TortureChecker, CatchesAFixedLeaseThatGoesOn) {
    EXPECT_EQ(verdict(held({"a", 10, 110, 1, 1, 1, 9, 100})), "fine");
    EXPECT_EQ(verdict(held({"a", 10, 111, 1, 1, 1, 9, 100})), describe(Rule::fixed_lease));
}

const std::string one_count = "10 a counting x id=0\n 20 a counted x id=0 asked=10\n";

TEST(TortureChecker, CatchesALatchThatOpensEarly) {
    const std::string opened = "40 c left x left=0 count=2 asked=1\n";
    EXPECT_EQ(verdict(one_count + "30 b counting x id=1\n" + opened), "fine");
    EXPECT_EQ(verdict(one_count + "50 b counting x id=1\n" + opened), describe(Rule::early_latch));
    EXPECT_EQ(verdict(one_count + "30 a counting x id=0\n" + opened), describe(Rule::early_latch));
    EXPECT_EQ(verdict(one_count + "31 run wiped x from=30\n" + opened),
              describe(Rule::early_latch));
}

TEST(TortureChecker, ExcusesOnlyTheCountsThatWereLostWithTheData) {
    const std::string untouched = "60 c left x left=2 count=2 asked=50\n";
    const std::string wiped = "31 run wiped x from=30\n";
    EXPECT_EQ(verdict(one_count + untouched), describe(Rule::lost_count));
    EXPECT_EQ(verdict(one_count + wiped + untouched), "excused");
    EXPECT_EQ(verdict(one_count + wiped + "40 b counting x id=1\n 45 b counted x id=1 asked=40\n" +
                      untouched),
              describe(Rule::lost_count));
    EXPECT_EQ(verdict("60 c vanished x asked=20"), describe(Rule::lost_count));
    EXPECT_EQ(verdict(wiped + "60 c vanished x asked=20"), "excused");
}

const std::string first_came = "10 a arriving x generation=0\n";
const std::string both_came = first_came + "20 b arriving x generation=0\n";
const std::string acted = "30 b acted x generation=0\n";
const std::string one_passed = "40 b passed x generation=0 index=0 parties=2\n";

TEST(TortureChecker, CatchesAPartyThatPassesBeforeAllHaveComeOrBeforeTheAction) {
    EXPECT_EQ(verdict(both_came + acted + one_passed), "fine");
    EXPECT_EQ(verdict(first_came + acted + one_passed), describe(Rule::early_barrier));
    EXPECT_EQ(verdict(first_came + acted + one_passed + "50 c arriving x generation=0"),
              describe(Rule::early_barrier));
    EXPECT_EQ(verdict(both_came + one_passed + "50 a acted x generation=0"),
              describe(Rule::early_barrier));
}

TEST(TortureChecker, ExpectsNoActionOfAPlainBarrier) {
    EXPECT_EQ(verdict("1 a plain x\n" + both_came + one_passed), "fine");
    EXPECT_EQ(verdict("1 a plain x\n" + first_came + one_passed), describe(Rule::early_barrier));
}

TEST(TortureChecker, CatchesAGenerationWithTwoVerdicts) {
    const auto passed = both_came + acted + one_passed;
    EXPECT_EQ(verdict(passed + "50 a passed x generation=0 index=1 parties=2"), "fine");
    EXPECT_EQ(verdict(passed + "50 a broke x generation=1"), "fine");
    EXPECT_EQ(verdict(passed + "50 a broke x generation=0"), describe(Rule::one_verdict));
    EXPECT_EQ(verdict(passed + "50 a passed x generation=0 index=0 parties=2"),
              describe(Rule::one_verdict));
    EXPECT_EQ(verdict(passed + "35 a acted x generation=0"), describe(Rule::one_run));
}

TEST(TortureChecker, ExcusesAnUnknownVerdictOnlyAfterAWholeLeaseOrALossOfData) {
    const auto passed = both_came + acted + one_passed;
    const std::string unsure = "90 a unsure x generation=0 asked=10 lease=100\n";
    EXPECT_EQ(verdict(passed + unsure), describe(Rule::one_verdict));
    EXPECT_EQ(verdict(passed + unsure + "6 run wiped x from=5"), describe(Rule::one_verdict));
    EXPECT_EQ(verdict(passed + unsure + "51 run wiped x from=50"), "excused");
    EXPECT_EQ(verdict(passed + "110 a unsure x generation=0 asked=10 lease=100"), "excused");
}

TEST(TortureChecker, CatchesAPhaseThatCompletesWhileAPartyIsAtWork) {
    const std::string working = "30 a working x phase=4 asked=10\n";
    const std::string completed = "20 b completed x phase=4 asked=5 has_hook=0\n";
    const auto early = describe(Rule::early_phase);
    EXPECT_EQ(verdict(working + "40 b completed x phase=4 asked=5 has_hook=0"), "fine");
    EXPECT_EQ(verdict(working + "20 b completed x phase=3 asked=5 has_hook=0"), "fine");
    EXPECT_EQ(verdict(working + completed), early);
    EXPECT_EQ(verdict(working + "20 b completed x phase=5 asked=5 has_hook=0"), early);
    EXPECT_EQ(verdict(working + "20 b hook x phase=4 asked=5"), early);
    EXPECT_EQ(verdict(working + completed + "13 run wiped x from=12"), "excused");
    EXPECT_EQ(verdict(working + completed + "3 run wiped x from=2"), early);
}

TEST(TortureChecker, CatchesAPhaseWhoseHookDoesNotRunExactlyOnceAndFirst) {
    const std::string hook = "10 a hook x phase=4 asked=5\n";
    const std::string hooked = hook + "20 a hooked x phase=4 asked=5\n";
    const std::string completed = "30 b completed x phase=4 asked=5 has_hook=1\n";
    EXPECT_EQ(verdict(hooked + completed), "fine");
    EXPECT_EQ(verdict(hook + completed + "40 a hooked x phase=4 asked=5"),
              describe(Rule::early_phase));
    EXPECT_EQ(verdict(hooked + "25 b hook x phase=4 asked=5"), describe(Rule::one_run));
}

TEST(TortureChecker, CatchesATickThatRunsTwice) {
    const std::string ran = "10 a ran x tick=5 attempt=1\n";
    EXPECT_EQ(verdict(ran + "20 b ran x tick=5 attempt=2\n 30 b ran x tick=6 attempt=1"), "fine");
    EXPECT_EQ(verdict(ran + "20 b ran x tick=5 attempt=1"), describe(Rule::one_run));
}

TEST(TortureChecker, CatchesAOnceOnlyFunctionThatRunsAfterItsSuccess) {
    const std::string done =
        "10 a began x\n 20 b began x\n 30 b succeeded x\n 40 b done x asked=5\n";
    const std::string again = "60 c began x\n";
    EXPECT_EQ(verdict(done), "fine");
    EXPECT_EQ(verdict(done + again), describe(Rule::one_run));
    EXPECT_EQ(verdict(done + again + "51 run wiped x from=50"), "excused");
    EXPECT_EQ(verdict(done + again + "51 run wiped x from=50\n 55 a done x asked=52"),
              describe(Rule::one_run));
    EXPECT_EQ(verdict("10 a began x\n 20 b done x asked=5"), describe(Rule::early_done));
}

TEST(TortureChecker, WantsEveryAimMetByAStepThatBeganAfterTheFaults) {
    const std::string one_met =
        "1 a aim x\n 1 b aim y\n 60 a progress x asked=55\n 90 run calm - from=50\n";
    const auto both_met = one_met + "70 b progress y asked=50";
    const auto begun_before = one_met + "70 b progress y asked=49";
    EXPECT_EQ(verdict(both_met), "fine");
    EXPECT_EQ(verdict(one_met), describe(Rule::progress));
    EXPECT_EQ(verdict(begun_before), describe(Rule::progress));
    EXPECT_EQ(verdict(one_met + "95 b progress y asked=50"), describe(Rule::progress));
    EXPECT_TRUE(all_progressed(made_up(both_met), 50ms));
    EXPECT_FALSE(all_progressed(made_up(begun_before), 50ms));
}

TEST(TortureChecker, TakesAnyErrorForAViolation) {
    EXPECT_EQ(verdict("1 a error x # it said NOPERM"), describe(Rule::no_errors));
}

std::string readings(std::initializer_list<int> values) {
    std::string text;
    for (const int value : values) {
        text += std::to_string(text.size()) +
                " run gauge x slack=2 value=" + std::to_string(value) + '\n';
    }
    return text;
}

TEST(TortureChecker, TellsGrowthFromWarmUpAndSpikes) {
    EXPECT_EQ(verdict(readings({1, 9, 10, 9, 10, 9, 10, 11, 50, 10})), "fine");
    EXPECT_EQ(verdict(readings({1, 2, 3, 4, 5, 6, 7, 8, 9, 10})), describe(Rule::flat));
    EXPECT_EQ(verdict("1 run bounded x value=1 limit=0"), describe(Rule::flat));
}

TEST(TortureHistory, IsReadAsItGrowsAndSurvivesAWriteThatWasCutShort) {
    const testing::TemporaryDirectory directory;
    const std::string path = directory.path() + "/history";
    const Journal journal{path, "1.2"};
    HistoryReader reader{path};
    journal.record_at(5ns, "error", "x", {{"token", -7}}, "two\nlines");
    ASSERT_EQ(reader.read().size(), 1U);
    EXPECT_EQ(to_line(reader.read().back()), R"(5 1.2 error x token=-7 # two\nlines)");

    std::ofstream{path, std::ios::app} << "\n6 1.2 valid x tok";
    EXPECT_EQ(reader.read().size(), 1U);
    std::ofstream{path, std::ios::app} << "en=1 .\n7 1.2 valid x token=1";
    journal.record("aim", "y");
    ASSERT_EQ(reader.read().size(), 3U);
    EXPECT_EQ(reader.read()[1]["token"], 1);
    EXPECT_EQ(reader.read()[2].kind, "aim");
    EXPECT_THROW(static_cast<void>(reader.read()[2]["token"]), std::runtime_error);
}

} // namespace
} // namespace latchkey::torture
