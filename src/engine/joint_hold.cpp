#include "engine/joint_hold.hpp"

#include <algorithm>
#include <utility>

namespace latchkey::engine {
namespace {

/// To be called `count` times. The last call tells `done` whether all were true.
Completion<bool> when_all(std::size_t count, Completion<bool> done) {
    struct Tally {
        std::size_t due;
        bool all;
        Completion<bool> done;
    };
    return [tally = std::make_shared<Tally>(Tally{count, true, std::move(done)})](
               const Outcome<bool>& one) {
        tally->all = tally->all && std::get<bool>(one);
        if (--tally->due == 0) {
            tally->done(tally->all);
        }
    };
}

} // namespace

// With one source for all, the loss of any part runs the holder's stop callbacks.
std::shared_ptr<JointHold> JointHold::make(Engine& engine, std::uint64_t token, Parts parts) {
    auto whole = std::make_shared<JointHold>(engine, token, std::move(parts));
    whole->stop_source_ = {};
    for (const auto& part : whole->parts_) {
        part->stop_source_ = whole->stop_source_;
        part->whole_ = whole;
    }
    return whole;
}

JointHold::JointHold(Engine& engine, std::uint64_t token, Parts parts)
    : Hold{engine, token}, parts_{std::move(parts)} {}

redis::Span JointHold::remaining() noexcept {
    redis::Span least = redis::Span::max();
    for (const auto& part : parts_) {
        least = std::min(least, part->remaining());
    }
    return least;
}

void JointHold::abandon() noexcept {
    Hold::abandon();
    for (const auto& part : parts_) {
        part->abandon();
    }
}

// Only one request to stop runs the callbacks, and the others return without waiting for them.
void JointHold::on_loss_told() {
    if (++losses_told_ == std::ranges::count(parts_, true, &Hold::lost_)) {
        end(nullptr);
    }
}

void JointHold::end(Completion<bool> confirm) {
    if (!std::exchange(over_, true)) {
        held_throughout_ = remaining() > redis::Span::zero();
        Completion<bool> tally;
        if (confirm && held_throughout_) {
            tally = when_all(parts_.size(), std::exchange(confirm, nullptr));
        }
        for (const auto& part : parts_) {
            part->whole_.reset();
            part->end(tally);
        }
    }
    if (confirm) {
        confirm(held_throughout_);
    }
}

} // namespace latchkey::engine
