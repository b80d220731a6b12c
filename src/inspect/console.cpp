#include "inspect/console.hpp"

#include <set>
#include <utility>

namespace latchkey::inspect {

redis::Session side_session(engine::Engine& engine) {
    return {.loop = engine.loop(), .settings = engine.settings(), .id = "0", .process = ""};
}

Console::Console(engine::Engine& engine, redis::Endpoint endpoint)
    : engine_{engine}, endpoint_{std::move(endpoint)}, session_{side_session(engine)} {
    const redis::Settings& settings = engine.settings();
    const auto on_ready = [this, &settings](const redis::Reply& hello) {
        connection_->set_patience(settings.request_timeout.value());
        session_.clustered = hello.field("mode").text == "cluster";
        finish(hello);
    };
    const auto on_closed = [this](const redis::Failure& failure) {
        failure_ = failure;
        finish({});
    };
    hello_ = engine.block<redis::Reply>([&](engine::Completion<redis::Reply> done) {
        done_ = std::move(done);
        connection_ = std::make_unique<redis::Connection>(
            session_, endpoint_, settings.login(), settings.connect_timeout.value(),
            redis::Connection::Events{.on_ready = on_ready, .on_closed = on_closed});
    });
}

Console::~Console() {
    const redis::Loop::Guard guard{engine_.loop()};
    connection_.reset();
}

std::optional<redis::Failure> Console::failure() const {
    const redis::Loop::Guard guard{engine_.loop()};
    return failure_;
}

redis::Reply Console::ask(std::string_view command) {
    return engine_.block<redis::Reply>([&](engine::Completion<redis::Reply> done) {
        done_ = std::move(done);
        if (failure_) {
            finish({});
            return;
        }
        connection_->add(command, [this](redis::Reply&& reply) { finish(std::move(reply)); });
        connection_->flush();
    });
}

void Console::finish(redis::Reply reply) {
    if (done_) {
        std::exchange(done_, nullptr)(std::move(reply));
    }
}

std::vector<redis::Endpoint> primaries_of(const redis::SlotMap& map) {
    std::set<redis::Endpoint> primaries;
    for (const redis::SlotMap::Range& range : map.ranges) {
        primaries.insert(range.primary);
    }
    return {std::from_range, primaries};
}

} // namespace latchkey::inspect
