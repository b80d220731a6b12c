// A mutex with a few waiters is stored as text, which the script's short cut hands over.

#include "library/fixture.hpp"

#include <atomic>
#include <list>
#include <thread>

namespace latchkey::test {
namespace {

// Tries, fair waiters and readers all need the state machine, so the form changes to and fro.
TEST(HandOver, KeepsExclusionAndRisingTokensWhileOtherKindsOfRequestInterrupt) {
    const Deployment redis;
    std::atomic<int> inside = 0;
    std::atomic<std::uint64_t> last_token = 0;
    const auto use = [&](const Lease& lease) {
        EXPECT_EQ(++inside, 1);
        EXPECT_GT(lease.token(), last_token.exchange(lease.token()));
        --inside;
    };
    std::list<std::jthread> contenders;
    for (int each = 0; each < 4; ++each) {
        contenders.emplace_back([&, each] {
            const Client client = redis.client();
            for (int round = 1; round <= 150; ++round) {
                const bool unusual = each == 0 && round % 10 == 0;
                const auto mutex = client.mutex("orders", {.fair = unusual});
                if (const auto tried = unusual ? mutex.try_acquire() : std::nullopt) {
                    use(*tried);
                } else {
                    use(mutex.acquire());
                }
            }
        });
    }
    contenders.clear();
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 0; }));
}

} // namespace
} // namespace latchkey::test
