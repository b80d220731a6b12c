#include "cli/shell.hpp"

#include <fstream>

namespace latchkey::test {
namespace {

class CliCrontab : public Shell {
protected:
    [[nodiscard]] std::string save(std::string_view text) const {
        std::ofstream{directory.path() + "/crontab", std::ios::binary} << text;
        return "env -u LATCHKEY_URL TZ=UTC latchkey cron check crontab";
    }

    [[nodiscard]] ::testing::AssertionResult reads(std::string_view text,
                                                   std::initializer_list<std::string_view> parts) {
        const Result result = run(save(text) + " --json");
        for (const auto part : parts) {
            if (!contains(result.output, part)) {
                return ::testing::AssertionFailure()
                       << part << " is not in " << result.output << result.errors;
            }
        }
        return ::testing::AssertionSuccess();
    }
};

TEST_F(CliCrontab, IsReadAsEditorsSaveIt) {
    const std::string expected = run(save("# jobs\nA=1\n\n@daily one\n0 2 * * * two\n")).output;
    ASSERT_TRUE(contains(expected, "two"));
    for (const auto* text : {"\xEF\xBB\xBF# jobs\r\nA=1\r\n\r\n@daily one\r\n0 2 * * * two\r\n",
                             "# jobs\nA=1\n\n\xEF\xBB\xBF@daily one\n0 2 * * * two\n",
                             "# jobs\rA=1\r\r@daily one\r0 2 * * * two",
                             "  # jobs\n\tA = 1 \n \n @daily\tone \n0\t2  *\t* *\t\ttwo"}) {
        EXPECT_EQ(run(save(text)).output, expected);
    }
}

TEST_F(CliCrontab, AppliesSettingsToTheLinesBelowThem) {
    EXPECT_TRUE(
        reads("@daily A=1 first\n"
              "SHELL=/bin/bash\nB=\" x \"\nC = 'y=\"z\"'\nD=\nCRON_TZ=Asia/Seoul\n"
              "LATCHKEY_FIELDS=6\nLATCHKEY_NAME=sync\n0 30 01 * * ? second\n",
              {R"("command":"A=1 first","input":"","shell":"/bin/sh","environment":{})",
               R"("job":"sync","command":"second","input":"","shell":"/bin/bash")",
               R"({"B":" x ","C":"y=\"z\"","D":"","SHELL":"/bin/bash"})",
               R"("line":9,"expression":"0 30 01 * * ?","zone":"Asia/Seoul")", "T01:30:00+09:00"}));
}

TEST_F(CliCrontab, PassesOnWhatALatchkeyCommandReads) {
    EXPECT_TRUE(reads("LATCHKEY_LABEL=night\nLATCHKEY_TLS_CA=ca.pem\n@daily a\n",
                      {R"({"LATCHKEY_LABEL":"night","LATCHKEY_TLS_CA":"ca.pem"})"}));
}

TEST_F(CliCrontab, TakesAHashInANameWhereItIsNoComment) {
    EXPECT_TRUE(reads("LATCHKEY_NAME='build #1'\n@daily a\nLATCHKEY_NAME=port C#\n@daily b\n",
                      {R"("job":"build #1")", R"("job":"port C#")"}));
}

TEST_F(CliCrontab, TreatsPercentAsCronDoes) {
    EXPECT_TRUE(reads(R"(@daily date +\%F \n%one%two\%)",
                      {R"("command":"date +%F \\n","input":"one\ntwo%\n")"}));
}

// Hosts that run different builds must agree on the name.
TEST_F(CliCrontab, MakesOneJobOfUnnamedLinesWithOneCommand) {
    EXPECT_TRUE(reads("@daily a\n@hourly b\n@weekly a\n",
                      {R"([{"job":"af63dc4c8601ec8c")", R"(},{"line":3,"expression":"@weekly")"}));
}

TEST_F(CliCrontab, GivesTheNumberAndCauseOfEachWrongLine) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"0 30 01 * * ? sync", "LATCHKEY_FIELDS=6"},
        {"0 0 1 * * * sync", "LATCHKEY_FIELDS=6"},
        {"0 0 1 * * mon-fri sync", "LATCHKEY_FIELDS=6"},
        {"LATCHKEY_FIELDS=6\n0 1 * * * sync now", "line 3: bad cron expression"},
        {"LATCHKEY_FIELDS=6\n0 0 1 * * ? 2027 sync", "one field too many"},
        {"LATCHKEY_FIELDS=7", "line 2: LATCHKEY_FIELDS must be 5 or 6"},
        {"LATCHKEY_NAMES=sync", "line 2: there is no setting \"LATCHKEY_NAMES\""},
        {"61 * * * * a\n0 0 30 2 * b", "line 3: bad cron expression \"0 0 30 2 *\""},
        {"* * * * *", "line 2: there is no command"},
        {"@reboot sync", "latchkey once"},
        {"17 * * * * root run-parts /etc/cron.hourly", "user name"},
        {"export A=1", "no `export`"},
        {"A=\"1\" # one", "quote"},
        {"CRON_TZ=Seoul", "line 2: unknown time zone"},
        {"30 1 * * *\u00a0sync", R"("*\u00a0)"},
        {"LATCHKEY_NAME=a # nightly\n@daily x", "a comment needs a line"},
        {"LATCHKEY_NAME=a", "line 2: no job follows"},
        {"LATCHKEY_NAME=a\n@daily x\nLATCHKEY_NAME=a\n@daily y", "line 5: this and line 3"},
        {"DB=a\n@daily dump\nDB=b\n@daily dump", "LATCHKEY_NAME=another-name"},
        {std::string{"\xFF\xFE*\0", 4}, "UTF-8"},
    };
    for (const auto& [text, cause] : cases) {
        EXPECT_TRUE(fails(save("@daily fine\n" + text), 64, cause));
    }
    EXPECT_TRUE(fails("latchkey cron check absent", 64, "No such file"));
    EXPECT_TRUE(fails("latchkey cron check .", 64, "directory"));
    EXPECT_TRUE(fails("latchkey cron check /dev/zero", 64, "larger than"));
}

TEST_F(CliCrontab, ListsTheNextTimesOfAnExpression) {
    EXPECT_EQ(run("latchkey cron next '0 30 2 * * *' --tz Europe/Zurich "
                  "--from 2022-03-26T12:00:00Z --count 2")
                  .output,
              "2022-03-27T03:00:00+02:00\n2022-03-28T02:30:00+02:00\n");
    EXPECT_TRUE(fails("latchkey cron next '0 0 0 30 2 *'", 64, "never"));
    EXPECT_TRUE(fails("latchkey cron next @daily --from yesterday", 64, "RFC 3339"));
    EXPECT_TRUE(fails("latchkey cron next @daily --count 0", 64, "--count"));
}

} // namespace
} // namespace latchkey::test
