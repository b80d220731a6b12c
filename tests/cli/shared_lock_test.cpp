#include "cli/shell.hpp"

namespace latchkey::test {
namespace {

using CliSharedLock = Shell;

TEST_F(CliSharedLock, AdmitsOtherReadersButNoWriter) {
    Process reader{script("exec latchkey lock x -s -- sh -c 'echo in; read -r _'")};
    ASSERT_EQ(reader.read_line(), "in");
    EXPECT_EQ(run("latchkey lock x --shared -n -- echo ran").output, "ran\n");
    EXPECT_TRUE(fails("latchkey lock x -n -- echo ran", 1, "busy"));
    reader.write("\n");
    EXPECT_EQ(reader.wait(), 0);
    const Lease writer = client.mutex("x").acquire();
    EXPECT_TRUE(fails("latchkey lock x -sn -- echo ran", 1, "busy"));
}

TEST_F(CliSharedLock, ReentersEitherKindAndRefusesAnUpgrade) {
    EXPECT_EQ(run("latchkey lock x -- latchkey lock x -sn -- echo ran").output, "ran\n");
    EXPECT_EQ(status_of(R"(latchkey lock x -s -- sh -c \
        'latchkey lock x -sn -- sh -c "test \$LATCHKEY_TOKEN = $LATCHKEY_TOKEN"')"),
              0);
    EXPECT_TRUE(fails("latchkey lock x -s -- latchkey lock x -- echo ran", 64, "held shared"));
}

} // namespace
} // namespace latchkey::test
