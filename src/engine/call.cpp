#include "engine/call.hpp"

#include "engine/engine.hpp"

#include <utility>

namespace latchkey::engine {
namespace {

class Call final : public redis::Recipient {
public:
    Call(Engine& engine, std::shared_ptr<const Object> object, Completion<Answer> done)
        : engine_{engine}, object_{std::move(object)}, done_{std::move(done)},
          timeout_{engine.loop(), [this] { finish(engine_.unavailable(*object_)); }} {}

    void start(std::shared_ptr<Call> self, redis::Request request) {
        request.recipient = self_ = std::move(self);
        timeout_.set(redis::from_now(engine_.settings().request_timeout));
        engine_.submit(std::move(request));
    }

    void on_reply(redis::Reply&& reply, const redis::Delivery& delivery) override {
        finish(Answer::from(std::move(reply), delivery));
    }

    void on_failure(const redis::Failure& failure) override { finish(object_->error(failure)); }

private:
    void finish(Outcome<Answer> outcome) {
        if (self_) {
            timeout_.cancel();
            engine_.loop().discard(std::move(self_));
            done_(std::move(outcome));
        }
    }

    Engine& engine_;
    std::shared_ptr<const Object> object_;
    Completion<Answer> done_;
    redis::Timer timeout_;
    std::shared_ptr<Call> self_;
};

} // namespace

void start_call(Engine& engine, std::shared_ptr<const Object> object, redis::Request request,
                Completion<Answer> done) {
    const auto call = std::make_shared<Call>(engine, std::move(object), std::move(done));
    call->start(call, std::move(request));
}

} // namespace latchkey::engine
