#include "cli/shell.hpp"

#include "support/redis.hpp"

namespace latchkey::test {
namespace {

using CliUsage = Shell;

TEST_F(CliUsage, PrintsItsVersion) {
    EXPECT_EQ(status_of(R"([[ $(latchkey --version) =~ ^latchkey\ [0-9]+\.[0-9]+\.[0-9]+$ ]])"), 0);
}

TEST_F(CliUsage, HasHelpWithExamplesForEveryCommandThatItLists) {
    const Result result = run(R"(
        unset LATCHKEY_URL
        latchkey --help | sed -n '/^Commands:/,/^$/s/^  \(.\{17\}\).*/\1/p' | while read -r name; do
            latchkey $name --help | sed -n '/^Examples:/,$p' | grep -q "latchkey $name " &&
                echo "$name" || echo "NONE FOR $name"
        done)");
    EXPECT_TRUE(contains(result.output, "lock\nsemaphore run\n")) << result.output;
    EXPECT_FALSE(contains(result.output, "NONE")) << result.output;
    EXPECT_TRUE(contains(run("latchkey latch -h").output, "latchkey latch down import"));
    EXPECT_TRUE(contains(run("latchkey help barrier wait").output, "--generation G"));
}

TEST_F(CliUsage, NamesTheCauseOfBadUsageAndChangesNothing) {
    const std::vector<std::pair<std::string, std::string>> mistakes{
        {"", "a command is missing"},
        {"lokc x", R"(unknown command "lokc")"},
        {"latch", "use set, down, wait, cancel,"},
        {"latch open x", R"(unknown command "open")"},
        {"lock", "NAME is missing"},
        {"lock -- echo hello", "NAME is missing"},
        {"lock x", "the command to run is missing"},
        {"lock x --", "the command to run is missing"},
        {"lock x echo hello", "goes after --"},
        {"lock x --bogus -- true", R"(unknown option "--bogus")"},
        {"lock x -nz -- true", R"(unknown option "-z")"},
        {"lock x --fair=no -- true", "--fair takes no value"},
        {"lock x -w", "--wait needs a value"},
        {"lock x -w soon -- true", R"(--wait: "soon" is not a duration)"},
        {"lock x -w -1 -- true", "not a duration"},
        {"lock x -n -w 1 -- true", "-n and -w"},
        {"lock x -E 256 -- true", "0 to 255"},
        {"lock x --lease 0 -- true", "lease"},
        {"lock x --lease 99999999999999999999h -- true", "lease"},
        {"lock x --max-hold 0 -- true", "--max-hold"},
        {"lock '' -- true", "name"},
        {"lock $(printf %01025d 0) -- true", "name"},
        {"lock x --url http://localhost -- true", "URL"},
        {"semaphore run x -- true", "--permits is missing"},
        {"semaphore run x --permits 0 -- true", "permits"},
        {"semaphore run x --permits 2 --take 3 -- true", "permits"},
        {"semaphore run x --permits 2 --take 0 -- true", "permits"},
        {"semaphore set x", "N is missing"},
        {"semaphore set x -1", R"("-1" is neither)"},
        {"latch set x 1.5", R"("1.5" is not a whole number)"},
        {"latch set x 0", "count"},
        {"latch set x 99999999999999999999", "out of range"},
        {"latch down x --count 2 --id ''", "id"},
        {"latch cancel x y", R"(unexpected "y")"},
        {"latch wait x -- true", R"(unexpected "true")"},
        {"barrier wait x --parties 0", "parties"},
        {"barrier wait x --parties 2 --on-leave stay", "break, withdraw or keep"},
        {"barrier wait x --parties 2 --id ''", "--id"},
        {"barrier wait x --parties 2 --generation -1", "generation"},
        {"barrier set x 2 --ttl 0", "ttl"},
    };
    for (const auto& [words, cause] : mistakes) {
        EXPECT_TRUE(fails("latchkey " + words, 64, cause)) << words;
    }
    EXPECT_EQ(redis_command(server.port(), {"DBSIZE"}).integer, 0);
}

TEST_F(CliUsage, HasNoDefaultServerAndShowsWhatToSet) {
    EXPECT_TRUE(fails("unset LATCHKEY_URL; latchkey lock x -- true", 64, "set LATCHKEY_URL"));
    EXPECT_TRUE(fails("latchkey lock x --url '' -- true", 64, "--url"));
}

TEST_F(CliUsage, TakesTheUrlBeforeOrAfterTheCommandInPreferenceToTheVariable) {
    EXPECT_EQ(status_of(R"(url=$LATCHKEY_URL; LATCHKEY_URL=nonsense
        latchkey --url $url latch set x 2 && latchkey latch --url=$url down x &&
        latchkey latch down x --url )" +
                        server.unix_url()),
              0);
    EXPECT_TRUE(client.latch("x").try_wait());
}

TEST_F(CliUsage, ExitsWith69WhenTheServerIsUnreachable) {
    server.stop();
    const std::string url = with_parameter(server.url(), "connect_timeout=200ms");
    EXPECT_TRUE(fails("latchkey lock x -E 0 --url '" + url + "' -- echo ran", 69,
                      std::to_string(server.port())));
}

TEST_F(CliUsage, ExitsWith78WhenTheServerRefusesThePassword) {
    redis_command(server.port(), {"CONFIG", "SET", "requirepass", "right"});
    const Result refused =
        run("latchkey lock x --url redis://:hunter2@${LATCHKEY_URL#*//} -- true");
    EXPECT_EQ(refused.status, 78);
    EXPECT_FALSE(contains(refused.errors, "hunter2")) << refused.errors;
    EXPECT_EQ(status_of("latchkey lock x --url redis://:right@${LATCHKEY_URL#*//} -- true"), 0);
}

TEST_F(CliUsage, ExitsWith78WhenANameIsOfAnotherKind) {
    client.latch("x", 2).create();
    EXPECT_TRUE(fails("latchkey lock x -- echo ran", 78, "latch"));
}

TEST_F(CliUsage, ShowsNoPasswordWhereverAUrlIsTyped) {
    for (const std::string words :
         {"$url lock x -- true", "--ulr=$url lock x -- true", "latch $url", "lock x $url -- true",
          "lock x --ulr $url -- true", "lock x --ulr=$url -- true", "lock x -url $url -- true",
          "lock x -u$url -- true", "lock x --url= $url -- true", "lock x -w $url -- true",
          "lock x --url ${url#*//} -- true", "lock x --url $url:port -- true",
          "lock x -- --url=$url", "latch down $url", "latch set x $url",
          "lock x --password=hunter2 -- true", R"(lock x "${url/@/\" @ @}" -- true)",
          "lock x 'unix:///tmp/none?password=hunter2' -- true"}) {
        const Result result = run("url=redis://user:hunter2=@127.0.0.1:1; latchkey " + words);
        EXPECT_GE(result.status, 64) << words;
        EXPECT_TRUE(result.errors.starts_with("latchkey: ")) << result.errors;
        EXPECT_FALSE(contains(result.errors, "hunter2")) << result.errors;
    }
}

TEST_F(CliUsage, TakesAnyBytesAsAName) {
    const std::vector<std::pair<std::string, std::string>> names{
        {"lock", "lock"},
        {"wait", "wait"},
        {"help", "help"},
        {"-", "-"},
        {"-- -n", "-n"},
        {"-- --help", "--help"},
        {"-- --", "--"},
        {"'주문 {*} [a,b]'", "주문 {*} [a,b]"},
        {R"($'a\nb\xff')", "a\nb\xff"}};
    for (const auto& [typed, name] : names) {
        const Lease held = client.mutex(name).acquire();
        EXPECT_TRUE(fails("latchkey lock -n " + typed + " -- echo ran", 1, "is busy")) << typed;
    }
    EXPECT_EQ(status_of("latchkey latch set -- -x 1 && latchkey latch down -- -x"), 0);
    EXPECT_TRUE(client.latch("-x").try_wait());
    EXPECT_EQ(run("latchkey barrier wait --parties 1 -- -y -- echo action").output,
              "action\n0 0\n");
}

TEST_F(CliUsage, KeepsControlCharactersInANameOffTheTerminal) {
    const Lease held = client.mutex("\x1b[2J\n").acquire();
    EXPECT_EQ(run(R"(latchkey lock $'\e[2J\n' -n -- true)").errors,
              "latchkey: lock \"\\x1b[2J\\n\" is busy\n");
}

TEST_F(CliUsage, ExitsWith70WhenItCannotWriteItsResult) {
    EXPECT_TRUE(fails("latchkey barrier wait x --parties 1 >/dev/full", 70, "standard output"));
}

} // namespace
} // namespace latchkey::test
