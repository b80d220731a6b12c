#include "jobs/fixture.hpp"

#include <latchkey/errors.hpp>

#include <future>

namespace latchkey::test {
namespace {

class CallOnce : public JobTest {
protected:
    /// Calls from another client, and returns once that waits.
    template <class Function>
    std::future<bool> waiting(const Client& other, Function function, std::stop_token stop = {}) {
        return redis.once_queued([&] {
            return std::async(std::launch::async,
                              [=] { return other.call_once("v42", function, stop); });
        });
    }

    static void never() { ADD_FAILURE() << "it should not have run"; }
};

TEST_F(CallOnce, RunsOnOneCallerWhileTheOthersWaitForItsSuccess) {
    std::vector<std::future<bool>> waiters;
    EXPECT_TRUE(client.call_once("v42", [&] {
        waiters.push_back(waiting(redis.client(), never));
        waiters.push_back(waiting(redis.client(), never));
        EXPECT_EQ(waiters[0].wait_for(0s), std::future_status::timeout);
    }));
    EXPECT_FALSE(waiters[0].get());
    EXPECT_FALSE(waiters[1].get());
    EXPECT_FALSE(client.call_once("v42", never));
}

TEST(StoredOnce, KeepsASuccessUntilItIsForgotten) {
    const testing::Server server;
    const Client client{server.url()};
    client.call_once("v42", [] {});
    const auto key = redis_command(server.port(), {"KEYS", "*v42"}).elements.at(0).text;
    EXPECT_EQ(redis_command(server.port(), {"TTL", key}).integer, -1);
    EXPECT_TRUE(client.forget_once("v42"));
    EXPECT_FALSE(client.forget_once("v42"));
    EXPECT_TRUE(client.call_once("v42", [] {}));
}

TEST_F(CallOnce, TellsThoseWhoWaitedOfASuccessThatIsKeptOnlyAMoment) {
    Proxy& proxy = redis.add_proxy();
    std::future<bool> waiter;
    const auto migrate = [&] {
        waiter = waiting(redis.client(proxy), never);
        proxy.refuse();
    };
    client.call_once("v42", migrate, {.keep = 1ms});
    EXPECT_TRUE(eventually([&] { return client.call_once("v42", [] {}, {.keep = 1ms}); }));
    std::this_thread::sleep_for(5ms);
    proxy.heal();
    EXPECT_FALSE(waiter.get());
}

TEST_F(CallOnce, GivesAWaiterItsTurnAfterAFailure) {
    std::future<bool> waiter;
    const auto fail = [&](const Lease& first) {
        waiter = waiting(redis.client(), [token = first.token()](const Lease& second) {
            EXPECT_GT(second.token(), token);
        });
        throw std::range_error{"half done"};
    };
    EXPECT_THROW(client.call_once("v42", fail), std::range_error);
    EXPECT_TRUE(waiter.get());
}

TEST_F(CallOnce, DoesNotCountARunThatLostItsLease) {
    Proxy& proxy = redis.add_proxy();
    const Client cut_off{redis.url(proxy)};
    std::future<bool> waiter;
    const auto migrate = [&](const Lease& lease) {
        waiter = waiting(redis.client(), [&] { EXPECT_FALSE(lease.valid()); });
        proxy.swallow();
        wait_for_stop(lease.stop_token());
        waiter.wait();
    };
    EXPECT_THROW(cut_off.call_once("v42", migrate, {.lease = 1s}), LeaseLost);
    EXPECT_TRUE(waiter.get());
    proxy.heal();
}

TEST_F(CallOnce, SucceedsWhenTheReplyToItsSuccessIsLost) {
    Proxy& proxy = redis.add_proxy();
    std::jthread healer;
    EXPECT_TRUE(Client{redis.url(proxy)}.call_once("v42", [&] {
        proxy.drop_replies(Link::commands);
        healer = std::jthread{[&] {
            EXPECT_FALSE(client.call_once("v42", never));
            proxy.heal();
        }};
    }));
}

TEST_F(CallOnce, GivesUpAtItsTimeoutOrStopAndRefusesToWaitForItself) {
    const Client other{redis.url()};
    client.call_once("v42", [&] {
        const std::stop_source stop;
        auto waiter = waiting(other, never, stop.get_token());
        stop.request_stop();
        EXPECT_THROW(waiter.get(), Stopped);
        EXPECT_EQ(other.call_once_for("v42", 0s, never), OnceResult::busy);
        EXPECT_EQ(other.call_once_for("v42", 20ms, never), OnceResult::busy);
        EXPECT_THROW(client.call_once("v42", never), Misuse);
    });
    EXPECT_EQ(other.call_once_for("v42", 0s, never), OnceResult::done);
}

TEST_F(CallOnce, IsUnavailableAndNotBusyDuringAnOutage) {
    client.ping();
    redis.stop();
    EXPECT_THROW((void)client.call_once_for("v42", 20ms, never), Unavailable);
}

TEST_F(CallOnce, RefusesBadArgumentsAndAnotherKindsName) {
    EXPECT_THROW(client.call_once("", never), std::invalid_argument);
    EXPECT_THROW(client.call_once("v42", never, {.keep = 0s}), std::invalid_argument);
    const Lease held = client.mutex("lock").acquire();
    EXPECT_THROW(client.call_once("lock", never), Misconfigured);
}

} // namespace
} // namespace latchkey::test
