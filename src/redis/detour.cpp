#include "redis/detour.hpp"

#include <deque>
#include <utility>

namespace latchkey::redis {
namespace {

constexpr std::chrono::milliseconds retry_interval{20};
constexpr std::chrono::seconds memory_of_a_move{10};

} // namespace

/// Sends a copy of its first request, and stands in as the recipient.
class Detour::Lane final : public Recipient, public std::enable_shared_from_this<Lane> {
public:
    Lane(Detour& detour, std::string key)
        : detour_{detour}, key_{std::move(key)}, retry_{detour.session_.loop, [this] { start(); }} {
    }

    void push(Request request) {
        requests_.push_back(std::move(request));
        if (requests_.size() == 1) {
            start();
        }
    }

    void on_reply(Reply&& reply, const Delivery& delivery) override {
        if (const auto recipient = finish().recipient.lock()) {
            recipient->on_reply(std::move(reply), delivery);
        }
    }

    void on_failure(const Failure& failure) override {
        if (!failure.is_redirect()) {
            finish().fail(failure);
            return;
        }
        const bool moved = failure.kind == Failure::Kind::moved;
        detour_.needed_until_ = moved ? Instant{} : Clock::now() + memory_of_a_move;
        if (failure.kind == Failure::Kind::ask && !asking_) {
            send(Route::asking, failure.target);
            return;
        }
        retry_.set(Clock::now() + retry_interval);
        // A target that is not importing yet points back at the owner, which is no news.
        if (moved && !asking_) {
            detour_.roads_.on_moved(failure.target);
        }
    }

private:
    void start() {
        while (!requests_.empty() && !requests_.front().is_wanted(Clock::now())) {
            requests_.pop_front();
        }
        if (!requests_.empty()) {
            send(Route::alone, {});
            return;
        }
        detour_.session_.loop.discard(shared_from_this());
        detour_.lanes_.erase(key_);
        if (detour_.session_.on_draining) {
            detour_.session_.on_draining();
        }
    }

    void send(Route route, const Endpoint& target) {
        Request& original = requests_.front();
        Request copy = original;
        copy.route = route;
        copy.recipient = weak_from_this();
        original.first_sent = std::min(original.first_sent, Clock::now());
        asking_ = route == Route::asking;
        detour_.roads_.send(std::move(copy), target);
    }

    Request finish() {
        Request finished = std::move(requests_.front());
        requests_.pop_front();
        start();
        return finished;
    }

    Detour& detour_;
    std::string key_;
    std::deque<Request> requests_;
    Timer retry_;
    bool asking_ = false;
};

Detour::Detour(Session& session, Roads roads) : session_{session}, roads_{std::move(roads)} {}

Detour::~Detour() = default;

void Detour::submit(Request request) {
    auto& slot = lanes_[request.key->text];
    if (!slot) {
        slot = std::make_shared<Lane>(*this, request.key->text);
    }
    const auto lane = slot;
    lane->push(std::move(request));
}

} // namespace latchkey::redis
