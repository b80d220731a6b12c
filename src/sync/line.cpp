#include "sync/line.hpp"

#include "engine/overtime.hpp"
#include "sync/ticket.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_set>
#include <utility>

namespace latchkey::sync {
namespace {

using redis::Clock;

/// How long a waiter counts on the turns of others before it gets its own place on the server.
constexpr std::chrono::milliseconds patience_in_line{20};

/// Looks lines up by their claims.
struct SameClaim {
    using is_transparent = void; // NOLINT(readability-identifier-naming)

    static const Claim& of(const Claim* claim) { return *claim; }
    static const Claim& of(const Line* line) { return line->claim(); }
    static auto terms(const Claim& claim) {
        return std::tie(claim.object->text, claim.kind, claim.permits, claim.weight,
                        claim.options.lease);
    }

    std::size_t operator()(const auto& key) const {
        return std::hash<std::string>{}(of(key).object->text);
    }
    bool operator()(const auto& left, const auto& right) const {
        return terms(of(left)) == terms(of(right));
    }
};

/// Those that have waiters or turns, which keep them alive.
using SharedLines = std::unordered_set<Line*, SameClaim, SameClaim>;

} // namespace

/// One caller. When its time is up it makes a last try, whose answer shows that "busy" is the truth
/// and that its place is gone.
class Waiter final : public engine::Wait, public std::enable_shared_from_this<Waiter> {
public:
    Waiter(engine::Engine& engine, engine::Completion<Grant> done)
        : engine_{engine}, done_{std::move(done)}, timer_{engine.loop(), [this] { on_timer(); }} {}

    void start(Claim claim, Line::Mode mode, redis::Instant deadline) {
        timer_.set(deadline);
        Line::find(engine_, std::move(claim), mode)->join(shared_from_this());
    }

    void stop() override {
        if (line_) {
            give_up(engine::Engine::stopped(*line_->claim().object));
        }
    }

private:
    friend class Line;

    void on_timer() {
        Claim claim = line_->claim();
        const engine::Object& object = *claim.object;
        if (!line_->only_tries()) {
            const redis::Instant last_word = Clock::now() + engine_.grace(object);
            line_->leave(*this);
            start(std::move(claim), Line::Mode::try_once, last_word);
            return;
        }
        auto more = engine::overtime(engine_, object, claim.options.lease);
        if (const auto* const until = std::get_if<redis::Instant>(&more)) {
            timer_.set(*until);
        } else {
            give_up(std::get<std::exception_ptr>(std::move(more)));
        }
    }

    void give_up(std::exception_ptr error) {
        line_->leave(*this);
        finish(std::move(error));
    }

    void finish(engine::Outcome<Grant> outcome) {
        timer_.cancel();
        done_(std::move(outcome));
    }

    engine::Engine& engine_;
    engine::Completion<Grant> done_;
    redis::Timer timer_;
    std::shared_ptr<Line> line_;
    Line::Waiters::iterator position_;
    redis::Instant overdue_at_;
    bool overdue_ = false;
};

std::shared_ptr<engine::Wait> start_acquire(engine::Engine& engine, Claim claim, Duration timeout,
                                            engine::Completion<Grant> done) {
    auto waiter = std::make_shared<Waiter>(engine, std::move(done));
    if (timeout <= Duration{}) {
        waiter->start(std::move(claim), Line::Mode::try_once,
                      redis::from_now(engine.settings().request_timeout));
    } else {
        const bool shares = claim.takes_turns();
        waiter->start(std::move(claim), shares ? Line::Mode::shared : Line::Mode::alone,
                      redis::from_now(timeout));
    }
    return waiter;
}

std::shared_ptr<Line> Line::find(engine::Engine& engine, Claim claim, Mode mode) {
    if (mode != Mode::shared) {
        return std::make_shared<Line>(engine, std::move(claim), mode);
    }
    auto& lines = engine.shared<SharedLines>();
    if (const auto found = lines.find(&claim); found != lines.end()) {
        (*found)->crowded_ = true;
        return (*found)->shared_from_this();
    }
    auto line = std::make_shared<Line>(engine, std::move(claim), mode);
    lines.insert(line.get());
    return line;
}

Line::Line(engine::Engine& engine, Claim claim, Mode mode)
    : engine_{engine}, claim_{std::move(claim)}, capacity_{claim_.permits.value_or(1)},
      mode_{mode} {}

void Line::join(const std::shared_ptr<Waiter>& waiter) {
    if (!queue_) {
        queue_ = std::make_unique<Queue>(engine_.loop(), *this);
    }
    waiter->line_ = shared_from_this();
    waiter->position_ = queue_->recent.insert(queue_->recent.end(), waiter);
    waiter->overdue_at_ = Clock::now() + patience_in_line;
    waiter->overdue_ = false;
    balance();
}

void Line::leave(Waiter& waiter) {
    engine_.loop().discard(std::move(waiter.line_));
    engine_.loop().discard(std::move(*waiter.position_));
    (waiter.overdue_ ? queue_->overdue : queue_->recent).erase(waiter.position_);
    balance();
}

void Line::serve(engine::Outcome<Grant> outcome) {
    Waiter& first = *(queue_->overdue.empty() ? queue_->recent : queue_->overdue).front();
    leave(first);
    first.finish(std::move(outcome));
}

void Line::add_tokens(std::uint64_t first, std::int64_t count) {
    if (first >= tokens_end_) {
        next_token_ = first;
        tokens_end_ = first + static_cast<std::uint64_t>(count);
    }
}

void Line::set_capacity(std::int64_t capacity) {
    capacity_ = capacity;
    balance();
}

void Line::on_granted(Ticket& ticket, Grant grant, std::int64_t capacity) {
    queue_->tickets.erase(ticket.position);
    ++turns_;
    capacity_ = capacity;
    serve(std::move(grant));
}

void Line::on_refused(Ticket& ticket, const engine::Outcome<Grant>& outcome) {
    queue_->tickets.erase(ticket.position);
    // What refuses one refuses all, and each asking in turn could take a timeout apiece.
    queue_->overdue.splice(queue_->overdue.end(), queue_->recent);
    for (auto& waiter : std::exchange(queue_->overdue, {})) {
        engine_.loop().discard(std::move(waiter->line_));
        waiter->finish(outcome);
    }
    balance();
}

void Line::on_void(Ticket& ticket) {
    queue_->tickets.erase(ticket.position);
    balance();
}

void Line::on_turn_ended() {
    --turns_;
    balance();
}

void Line::mark_overdue() {
    for (const auto now = Clock::now();
         !queue_->recent.empty() && queue_->recent.front()->overdue_at_ <= now;) {
        queue_->recent.front()->overdue_ = true;
        queue_->overdue.splice(queue_->overdue.end(), queue_->recent, queue_->recent.begin());
    }
    balance();
}

void Line::balance() {
    if (queue_) {
        balance_tickets(*queue_);
        if (queue_->tickets.size() < queue_->size()) {
            queue_->aging.set_by(queue_->recent.front()->overdue_at_);
        } else if (queue_->size() == 0) {
            queue_.reset();
        }
    }
    if (!queue_ && turns_ == 0 && mode_ == Mode::shared) {
        engine_.shared<SharedLines>().erase(this);
    }
}

// There are never more tickets than waiters, so each grant has someone to go to.
void Line::balance_tickets(Queue& queue) {
    const auto slots = static_cast<std::size_t>(
        mode_ == Mode::shared ? std::max<std::int64_t>(1, capacity_ / claim_.weight) : 1);
    const auto tickets_for = [&queue](std::size_t room) {
        return std::max(queue.overdue.size(), std::min(queue.size(), room));
    };
    while (queue.tickets.size() > tickets_for(slots)) {
        queue.tickets.back()->cancel();
        queue.tickets.pop_back();
    }
    while (queue.tickets.size() < tickets_for(slots - std::min<std::size_t>(slots, turns_))) {
        const auto ticket = engine_.start<Ticket>(shared_from_this());
        ticket->position = queue.tickets.insert(queue.tickets.end(), ticket.get());
    }
}

} // namespace latchkey::sync
