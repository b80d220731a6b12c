#include "cli/shell.hpp"

namespace latchkey::test {
namespace {

using CliManual = Shell;

TEST_F(CliManual, IsFormattedWithNoWarning) {
    const Result result = run("latchkey --manual | groff -man -ww -Tutf8 -z");
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.errors, "");
}

TEST_F(CliManual, HasEveryCommandWithItsOptionsAndExamplesAsTheyAreTyped) {
    const Result result = run(R"(
        latchkey --manual | groff -man -Tutf8 -P-cbou -rLL=200n >page
        latchkey --help | sed -n '/^Commands:/,/^$/s/^  \(.\{17\}\).*/\1/p' | while read -r name; do
            latchkey $name --help | sed -n -e 's/^Usage: //p' -e '/^Examples:/,$s/^  //p' \
                -e '/^Options:/,/^$/s/^  ....\(--[a-z-]*\).*/\1/p'
        done | sort -u | while read -r text; do
            grep -qF -- "$text" page && echo "has $text" || echo "LACKS $text"
        done)");
    EXPECT_TRUE(contains(result.output, "has --metrics\n")) << result.output;
    EXPECT_TRUE(contains(result.output, "has latchkey cron next '0 30")) << result.output;
    EXPECT_FALSE(contains(result.output, "LACKS")) << result.output;
}

} // namespace
} // namespace latchkey::test
