#include <latchkey/phaser.hpp>

#include "engine/errand.hpp"
#include "phaser/member.hpp"

#include <latchkey/errors.hpp>

#include <utility>

namespace latchkey {
namespace {

using sync::Member;
using SharedPhaser = std::shared_ptr<const sync::PhaserState>;

const sync::PhaserState& of_party(const SharedPhaser& state) {
    if (!state) {
        throw Misuse{"this registration is empty, moved from or deregistered; join a phaser"};
    }
    return *state;
}

struct PartyWait {
    using Raw = sync::Verdict;
    enum class Kind : std::uint8_t { arrives, only_waits };

    PartyWait(const SharedPhaser& state, std::shared_ptr<Member> party, Kind what,
              Duration patience)
        : core{of_party(state).core}, object{state->object}, member{std::move(party)}, kind{what},
          timeout{patience} {}

    std::shared_ptr<engine::Wait> start(engine::Engine& /*engine*/, Member::Done done) const {
        return member->start_wait(kind == Kind::arrives, timeout, std::move(done));
    }

    static std::optional<Phase> finish(const Raw& verdict) { return sync::phase_of(verdict); }

    std::shared_ptr<engine::Core> core;
    std::shared_ptr<const engine::Object> object;
    std::shared_ptr<Member> member;
    Kind kind;
    Duration timeout;
};

using enum PartyWait::Kind;

std::optional<std::int64_t> arrive_by(const SharedPhaser& state, Member* member,
                                      void (Member::*start)(Member::Done)) {
    const auto phase = sync::phase_of(of_party(state).core->engine().block<sync::Verdict>(
        [&](Member::Done done) { (member->*start)(std::move(done)); }));
    return phase && !phase->terminated ? std::optional{phase->number} : std::nullopt;
}

} // namespace

bool Advance::valid() const noexcept {
    return hold_.remaining() > redis::Span::zero();
}

std::stop_token Advance::stop_token() const {
    return hold_.stop_token();
}

Registration& Registration::operator=(Registration&& other) noexcept {
    Registration taken{std::move(other)};
    phaser_.swap(taken.phaser_);
    member_.swap(taken.member_);
    return *this;
}

Registration::~Registration() {
    if (member_) {
        member_->quit();
    }
}

std::optional<std::int64_t> Registration::arrive() const {
    return arrive_by(phaser_, member_.get(), &Member::start_arrival);
}

std::optional<std::int64_t> Registration::arrive_and_deregister() {
    const Registration last{std::move(*this)};
    const auto phase = arrive_by(last.phaser_, last.member_.get(), &Member::start_deregistration);
    if (const auto failure = last.member_->quit()) {
        std::rethrow_exception(failure);
    }
    return phase;
}

Phase Registration::arrive_and_wait(const std::stop_token& stop) const {
    return arrive_and_wait_for(Duration::forever(), stop).value(); // NOLINT(*-optional-access)
}

std::optional<Phase> Registration::arrive_and_wait_for(Duration timeout,
                                                       const std::stop_token& stop) const {
    return engine::run(PartyWait{phaser_, member_, arrives, timeout}, stop);
}

Phase Registration::wait(const std::stop_token& stop) const {
    return wait_for(Duration::forever(), stop).value(); // NOLINT(*-optional-access)
}

std::optional<Phase> Registration::wait_for(Duration timeout, const std::stop_token& stop) const {
    return engine::run(PartyWait{phaser_, member_, only_waits, timeout}, stop);
}

Operation<Phase> Registration::async_arrive_and_wait() const {
    return engine::untimed(PartyWait{phaser_, member_, arrives, Duration::forever()});
}

Operation<std::optional<Phase>> Registration::async_arrive_and_wait_for(Duration timeout) const {
    return engine::operation(PartyWait{phaser_, member_, arrives, timeout});
}

Operation<Phase> Registration::async_wait() const {
    return engine::untimed(PartyWait{phaser_, member_, only_waits, Duration::forever()});
}

Operation<std::optional<Phase>> Registration::async_wait_for(Duration timeout) const {
    return engine::operation(PartyWait{phaser_, member_, only_waits, timeout});
}

std::int64_t Registration::phase() const noexcept {
    return member_ ? member_->due() : 0;
}

bool Registration::valid() const noexcept {
    return member_ && member_->valid();
}

std::stop_token Registration::stop_token() const {
    return member_ ? member_->stop_token() : std::stop_token{};
}

} // namespace latchkey
