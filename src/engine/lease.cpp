#include <latchkey/lease.hpp>

#include "engine/core.hpp"
#include "engine/hold.hpp"

#include <utility>

namespace latchkey {

Lease::Lease(std::shared_ptr<engine::Core> core, std::shared_ptr<engine::Hold> hold) noexcept
    : core_{std::move(core)}, hold_{std::move(hold)} {}

Lease& Lease::operator=(Lease&& other) noexcept {
    Lease taken{std::move(other)};
    core_.swap(taken.core_);
    hold_.swap(taken.hold_);
    return *this;
}

Lease::~Lease() {
    if (hold_) {
        hold_->release();
    }
}

std::uint64_t Lease::token() const noexcept {
    return hold_ ? hold_->token() : 0;
}

bool Lease::valid() const noexcept {
    return remaining() > std::chrono::nanoseconds::zero();
}

std::chrono::nanoseconds Lease::remaining() const noexcept {
    return hold_ ? hold_->remaining() : std::chrono::nanoseconds::zero();
}

std::stop_token Lease::stop_token() const {
    return hold_ ? hold_->stop_token() : std::stop_token{};
}

bool Lease::release() {
    return hold_ && hold_->release_and_confirm();
}

} // namespace latchkey
