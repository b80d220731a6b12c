#include <latchkey/cron.hpp>
#include <latchkey/timestamp.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

namespace latchkey {
namespace {

using Times = std::vector<std::string>;

Times ticks(const Cron& cron, std::string_view from, std::size_t count) {
    Times times;
    for (auto tick = cron.next(parse_rfc3339(from)); tick && times.size() < count;
         tick = cron.next(*tick)) {
        times.push_back(to_rfc3339(*tick, cron.zone()));
    }
    return times;
}

/// The next days from the start of 2026, as `MM-DD`.
Times days(std::string_view expression, std::size_t count) {
    Times times = ticks(Cron{expression, "UTC"}, "2025-12-31T23:59:59Z", count);
    for (auto& time : times) {
        time = time.substr(5, 5);
    }
    return times;
}

int count_in_2026(std::string_view expression) {
    const Times times = ticks(Cron{expression, "UTC"}, "2025-12-31T23:59:59Z", 400);
    return static_cast<int>(
        std::ranges::count_if(times, [](const auto& time) { return time.starts_with("2026"); }));
}

std::string refusal(std::string_view expression, std::string_view zone = "UTC") {
    try {
        return "accepted " + Cron{expression, zone}.expression();
    } catch (const std::invalid_argument& error) {
        return error.what();
    }
}

TEST(Cron, RunsAtTheStatedTimeOfItsZone) {
    EXPECT_EQ(ticks(Cron{"0 30 01 * * ?", "Asia/Seoul"}, "2027-01-01T16:30:00Z", 2),
              (Times{"2027-01-03T01:30:00+09:00", "2027-01-04T01:30:00+09:00"}));
}

TEST(Cron, FindsATickThatIsLessThanASecondAway) {
    EXPECT_EQ(ticks(Cron{"* * * * * *", "UTC"}, "2027-01-01T00:00:00.999Z", 1),
              Times{"2027-01-01T00:00:01+00:00"});
}

TEST(Cron, H28RunsAFixedTimeOnceOnTheDaysWhenClocksChange) {
    const Cron cron{"0 30 2 * * *", "Europe/Zurich"};
    EXPECT_EQ(ticks(cron, "2022-03-26T12:00:00Z", 2),
              (Times{"2022-03-27T03:00:00+02:00", "2022-03-28T02:30:00+02:00"}));
    EXPECT_EQ(ticks(cron, "2022-10-29T12:00:00Z", 2),
              (Times{"2022-10-30T02:30:00+02:00", "2022-10-31T02:30:00+01:00"}));
    EXPECT_EQ(ticks(cron, "2022-10-30T02:10:00+01:00", 1), Times{"2022-10-31T02:30:00+01:00"});
}

TEST(Cron, H29KeepsItsPaceThroughARepeatedHour) {
    const Cron cron{"*/15 * * * * *", "Europe/Zurich"};
    Timestamp time = parse_rfc3339("2022-10-30T01:00:00+02:00");
    while (time < parse_rfc3339("2022-10-30T04:00:00+01:00")) {
        const Timestamp next = cron.next(time).value();
        ASSERT_EQ(next - time, std::chrono::seconds{15}) << to_rfc3339(time);
        time = next;
    }
}

TEST(Cron, H29RefusesADateThatNeverComes) {
    for (const auto* expression : {"0 0 0 30 2 *", "0 0 31 4,6 *", "0 0 0 1 * MON#2"}) {
        EXPECT_NE(refusal(expression).find("would never run"), std::string::npos) << expression;
    }
}

TEST(Cron, H30NeedsBothDayFieldsWithSixFieldsAndEitherWithFive) {
    EXPECT_EQ(count_in_2026("0 0 0 13 * FRI"), 3);
    EXPECT_EQ(count_in_2026("0 0 13 * FRI"), 61);
}

TEST(Cron, NeedsBothOfFiveFieldsWhenOneStartsWithAStar) {
    EXPECT_EQ(days("0 0 */2 * FRI", 2), (Times{"01-09", "01-23"}));
}

TEST(Cron, ReadsTheSpecialDays) {
    EXPECT_EQ(days("0 0 0 L * ?", 2), (Times{"01-31", "02-28"}));
    EXPECT_EQ(days("0 0 0 L-3 * ?", 2), (Times{"01-28", "02-25"}));
    EXPECT_EQ(days("0 0 0 lw * ?", 2), (Times{"01-30", "02-27"}));
    EXPECT_EQ(days("0 0 0 1W FEB,AUG ?", 2), (Times{"02-02", "08-03"}));
    EXPECT_EQ(days("0 0 0 31W may ?", 1), Times{"05-29"});
    EXPECT_EQ(days("0 0 0 ? * friL", 2), (Times{"01-30", "02-27"}));
    EXPECT_EQ(days("0 0 0 ? * 5#5", 2), (Times{"01-30", "05-29"}));
}

TEST(Cron, TakesSundayAtEitherEndOfTheWeek) {
    EXPECT_EQ(days("0 0 * * SAT-SUN", 3), (Times{"01-03", "01-04", "01-10"}));
    EXPECT_EQ(days("0 0 0 * * 7-1", 3), (Times{"01-04", "01-05", "01-11"}));
    EXPECT_EQ(days("0 0 * * 7", 2), days("0 0 * * 0", 2));
}

TEST(Cron, StepsThroughTheWeekAsEachDialectDoes) {
    EXPECT_EQ(days("0 0 * * */2", 4), days("0 0 * * SUN,TUE,THU,SAT", 4));
    EXPECT_EQ(days("0 0 0 * * */2", 4), days("0 0 * * MON,WED,FRI,SUN", 4));
}

TEST(Cron, ExpandsMacros) {
    EXPECT_EQ(days("@yearly", 2), (Times{"01-01", "01-01"}));
    EXPECT_EQ(days("@monthly", 2), (Times{"01-01", "02-01"}));
    EXPECT_EQ(days("@weekly", 2), (Times{"01-04", "01-11"}));
    EXPECT_EQ(days(" @Daily\n", 2), (Times{"01-01", "01-02"}));
    EXPECT_EQ(ticks(Cron{"@hourly", "UTC"}, "2026-01-01T00:00:00Z", 1),
              Times{"2026-01-01T01:00:00+00:00"});
}

TEST(Cron, FindsARareDateFortyYearsOnAndNothingAfter9999) {
    EXPECT_EQ(ticks(Cron{"0 0 0 29 2 SUN", "UTC"}, "2088-03-01T00:00:00Z", 1),
              Times{"2128-02-29T00:00:00+00:00"});
    EXPECT_EQ(ticks(Cron{"@yearly", "UTC"}, "9999-06-01T00:00:00Z", 1), Times{});
}

TEST(Cron, NamesTheCauseOfABadExpression) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"", "and has 0"},
        {"0 0 0 * * * 2027", "and has 7"},
        {"60 * * * *", "the minute must be from 0 to 59"},
        {"0 24 * * *", "the hour must be from 0 to 23"},
        {"0 0 0 * *", "the day of the month must be from 1 to 31"},
        {"0 0 * JANUARY *", "or a name like FEB"},
        {"0 0 * * 8", "the day of the week"},
        {"0 22-2 * * *", "write 22-23,0-2"},
        {"*/0 * * * *", "the step of the minute"},
        {"*/90 * * * *", "the step of the minute must be from 1 to 60"},
        {"1,,2 * * * *", "the minute"},
        {"? * * * *", "the minute"},
        {"0 0 0 ? * 1#6", "after #"},
        {"99999999999999999999999 * * * *", "the minute"},
        {"@reboot", "the macros are"},
        {"\x1b[2J * * * *", "\\x1b[2J"},
        {std::string(2000, '1'), "may have 1024 bytes"},
    };
    for (const auto& [expression, cause] : cases) {
        EXPECT_NE(refusal(expression).find(cause), std::string::npos) << refusal(expression);
    }
}

TEST(Cron, RefusesWhatIsNotTheNameOfAZone) {
    for (const auto* zone : {"Mars/Olympus", "Asia", "localtime", "/etc/localtime", "../UTC"}) {
        EXPECT_TRUE(refusal("@daily", zone).starts_with("unknown time zone")) << zone;
    }
}

// NOLINTBEGIN(concurrency-mt-unsafe)
TEST(Cron, DefaultsToTheMachinesZone) {
    for (const auto* setting : {"Asia/Seoul", ":Asia/Seoul", ":/usr/share/zoneinfo/Asia/Seoul"}) {
        ::setenv("TZ", setting, 1);
        const Cron cron{"@daily"};
        EXPECT_EQ(cron.zone(), "Asia/Seoul");
        EXPECT_FALSE(cron.zone_is_stated());
    }
    ::setenv("TZ", "KST-9", 1);
    EXPECT_TRUE(refusal("@daily", "").starts_with("the variable TZ has an unknown time zone"));
    ::unsetenv("TZ");
}
// NOLINTEND(concurrency-mt-unsafe)

TEST(Timestamp, ReadsAndWritesRfc3339) {
    EXPECT_EQ(to_rfc3339(parse_rfc3339("2027-01-02 01:30:00.25+09:00")),
              "2027-01-01T16:30:00.250+00:00");
    EXPECT_THROW((void)parse_rfc3339("2027-01-02T01:30:00"), std::invalid_argument);
    EXPECT_THROW((void)parse_rfc3339("2027-02-30T01:30:00Z"), std::invalid_argument);
}

} // namespace
} // namespace latchkey
