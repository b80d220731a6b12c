// Whatever a server sends, or fails to, the caller gets an error in bounded time and memory.

#include "topology/fixture.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <list>

namespace latchkey::test {
namespace {

constexpr std::size_t mebibyte = 1U << 20U;

/// Sanitizers keep freed memory, and shadow the rest.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr std::size_t memory_limit = 1536 * mebibyte;
#else
constexpr std::size_t memory_limit = 256 * mebibyte;
#endif

struct Script {
    const char* name;
    std::string opening{};
    /// Sent over and over after it.
    std::string refrain{};
};

void PrintTo(const Script& script, std::ostream* out) {
    *out << script.name;
}

std::string repeated(const std::string& text, std::size_t size) {
    std::string all;
    while (!text.empty() && all.size() < size) {
        all += text;
    }
    return all;
}

/// Plays a script to every caller, until it has sent twice what a client may keep.
class MockServer {
public:
    explicit MockServer(const Script& script)
        : opening_{script.opening}, refrain_{repeated(script.refrain, mebibyte / 16)} {}

    [[nodiscard]] std::uint16_t port() const { return listener_.port(); }

private:
    void run(const std::stop_token& stop) {
        std::list<Stream> callers;
        for (std::size_t sent = 0; !stop.stop_requested();) {
            if (auto caller = listener_.accept(); caller.is_open()) {
                callers.emplace_back(std::move(caller)).send_at({}, opening_);
            }
            std::vector<pollfd> sockets{listener_.interest()};
            for (auto& caller : callers) {
                static_cast<void>(caller.receive());
                caller.flush();
                if (!refrain_.empty() && !caller.has_unsent() && sent < 2 * memory_limit) {
                    caller.send_at({}, refrain_);
                    sent += refrain_.size();
                }
                sockets.push_back(caller.interest());
                if (caller.has_unsent()) {
                    sockets.back().events = POLLIN | POLLOUT;
                }
            }
            callers.remove_if([](const Stream& caller) { return !caller.is_open(); });
            ::poll(sockets.data(), sockets.size(), 10);
        }
    }

    std::string opening_;
    std::string refrain_;
    Listener listener_;
    std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

std::size_t peak_memory() {
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    return static_cast<std::size_t>(usage.ru_maxrss) * 1024;
}

class BrokenServer : public ::testing::TestWithParam<Script> {
protected:
    static void expect_a_bounded_error(const Client& client) {
        const auto memory = peak_memory();
        const Stopwatch watch;
        const auto message =
            message_of<Error>([&] { return client.mutex("orders").try_acquire(); });
        EXPECT_LT(watch.elapsed(), 5s);
        EXPECT_LT(peak_memory() - memory, memory_limit);
        EXPECT_LT(message.size(), 2000);
        EXPECT_FALSE(mentions(message, "\x1b"));
    }

    MockServer mock{GetParam()};
    ClientOptions hasty{.connect_timeout = 500ms, .request_timeout = 500ms};
};

INSTANTIATE_TEST_SUITE_P(
    , BrokenServer,
    ::testing::Values(Script{"Silence"}, Script{"Http", "HTTP/1.1 400 Bad Request\r\n\r\n"},
                      Script{"BadLengths", "*-7\r\n$x\r\n"},
                      Script{"ErrorWithEscapes", "-\x1b[2J" + std::string(100'000, 'x') + "\r\n"},
                      Script{"HugeArrayThatNeverComes", "*2000000000\r\n"},
                      Script{"EndlessString", "$9000000000000000000\r\n", "x"},
                      Script{"EndlessLine", "+", "x"},
                      Script{"EndlessArray", "*2000000000\r\n", ":1\r\n"},
                      Script{"EndlessNesting", "", "*1\r\n"},
                      Script{"EndlessAgreement", "", "+OK\r\n"}),
    [](const auto& script) { return script.param.name; });

TEST_P(BrokenServer, GivesANewClientAnError) {
    for (const char* form :
         {"redis://127.0.0.1:{}", "rediss://127.0.0.1:{}", "redis+sentinel://127.0.0.1:{}/locks"}) {
        SCOPED_TRACE(form);
        expect_a_bounded_error(Client{fmt::format(fmt::runtime(form), mock.port()), hasty});
    }
}

TEST(GarbledReply, IsNeverTakenForAGrantAndTheClientRecovers) {
    Replicated redis;
    Relay relay{redis.primary().port()};
    const auto held = Client{redis.url()}.mutex("orders", lasting).acquire();
    const auto mutex =
        Client{fmt::format("redis://127.0.0.1:{}?min_uptime=0&request_timeout=1s", relay.port())}
            .mutex("orders");
    for (const char* garbled : {"$9999999999", "?", ":1\r\n$", "*1\r\n$", "+granted 1\r\n$"}) {
        SCOPED_TRACE(garbled);
        EXPECT_TRUE(eventually([&] {
            try {
                return mutex.is_locked();
            } catch (const Error&) {
                return false;
            }
        }));
        relay.rewrite({{"$", garbled}});
        EXPECT_FAILS(mutex.try_acquire(), Error);
        relay.rewrite({});
    }
}

} // namespace
} // namespace latchkey::test
