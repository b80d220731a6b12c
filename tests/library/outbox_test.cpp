// How requests are gathered into calls, which needs no server.

#include "redis/outbox.hpp"

#include <gtest/gtest.h>

namespace latchkey::redis {
namespace {

class Listener final : public Recipient {
    void on_reply(Reply&& /*reply*/, const Delivery& /*delivery*/) override {}
    void on_failure(const Failure& /*failure*/) override {}
};

class QueuedRequest : public ::testing::Test {
protected:
    void push(std::uint64_t subject, const std::shared_ptr<Recipient>& recipient) {
        outbox.push({.verb = &verb, .key = key, .subject = subject, .recipient = recipient});
    }

    std::vector<std::uint64_t> next_write() {
        std::vector<std::uint64_t> subjects;
        for (const Request& request : outbox.take_write().front().requests) {
            subjects.push_back(request.subject);
        }
        return subjects;
    }

    Loop loop;
    Settings settings;
    Session session{.loop = loop, .settings = settings, .id = "a", .process = "1 host"};
    Outbox outbox{session};
    Script script = Script{}.for_few_objects();
    Verb verb{.script = &script, .name = "meet"};
    std::shared_ptr<const Key> key = std::make_shared<const Key>(object_key("latchkey", "step"));
    std::shared_ptr<Recipient> listener = std::make_shared<Listener>();
};

TEST_F(QueuedRequest, SharesAHeavyCallWithFewOtherObjects) {
    for (const char* name : {"a", "b", "b", "c", "d", "d", "e"}) {
        key = std::make_shared<const Key>(object_key("latchkey", name));
        push(1, listener);
    }
    EXPECT_EQ(next_write().size(), 6);
    EXPECT_EQ(outbox.sent().size(), 2);
}

TEST_F(QueuedRequest, ThatStandsInForAnotherIsMarkedLateOnANewConnection) {
    const Verb successor{.script = &script, .name = "next", .absorbs = &verb};
    push(1, nullptr);
    outbox.push({.verb = &successor,
                 .key = key,
                 .subject = 2,
                 .lease = std::chrono::hours{1},
                 .recipient = listener});
    const auto fields_sent = [&] { return outbox.take_write().front().requests[0].fields.json(); };
    EXPECT_EQ(fields_sent(), R"({"tidies":"1"})");
    outbox.requeue();
    EXPECT_EQ(fields_sent(), R"({"tidies":"1","late":true})");
}

class TacitRequest : public QueuedRequest {
protected:
    TacitRequest() {
        push(1, listener);
        static_cast<void>(outbox.take_write());
        outbox.keep_tacit();
    }
};

TEST_F(TacitRequest, GoesAgainAheadOfTheNext) {
    push(2, listener);
    EXPECT_EQ(next_write(), (std::vector<std::uint64_t>{1, 2}));
}

TEST_F(TacitRequest, IsDroppedOnceItsRecipientIsGone) {
    listener = std::make_shared<Listener>();
    push(2, listener);
    EXPECT_EQ(next_write(), (std::vector<std::uint64_t>{2}));
}

TEST_F(TacitRequest, IsFencedOffWhenItsConnectionIsLost) {
    outbox.requeue();
    EXPECT_EQ(session.epoch, 1);
}

TEST_F(TacitRequest, IsFencedOffWhenItsSlotMoves) {
    EXPECT_EQ(outbox.withdraw([](std::uint16_t) { return true; }).size(), 1);
    EXPECT_EQ(session.epoch, 1);
}

} // namespace
} // namespace latchkey::redis
