#include <latchkey/observer.hpp>

#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <array>
#include <utility>

namespace latchkey {
namespace {

std::string line_for(const WaitEnded& wait) {
    return fmt::format(
        "{} {}: the wait {} after {}{}{}", wait.primitive, quote(wait.name),
        wait.outcome == WaitOutcome::timed_out ? "timed out" : to_string(wait.outcome),
        to_string(wait.duration), wait.error.empty() ? "" : ": ", printable(wait.error));
}

std::string line_for(const HoldBegan& hold) {
    return fmt::format("{} {}: granted with token {}", hold.primitive, quote(hold.name),
                       hold.token);
}

std::string line_for(const HoldEnded& hold) {
    return fmt::format("{} {}: token {} {} after {}", hold.primitive, quote(hold.name), hold.token,
                       hold.lost ? "lost" : "released", to_string(hold.duration));
}

std::string line_for(const Disconnected& link) {
    return fmt::format("disconnected from {}: {}", printable(link.server), printable(link.cause));
}

std::string line_for(const Reconnected& link) {
    return fmt::format("reconnected to {} after {}", printable(link.server), to_string(link.after));
}

std::string line_for(const JobEvent& event) {
    return to_string(event);
}

std::string line_for(const EventsDropped& gap) {
    return fmt::format("the observer was too slow, and missed {} of the events", gap.count);
}

} // namespace

std::string_view to_string(WaitOutcome outcome) {
    constexpr auto names =
        std::to_array<std::string_view>({"succeeded", "timed_out", "stopped", "failed"});
    return names.at(std::to_underlying(outcome));
}

std::string to_string(const ClientEvent& event) {
    return std::visit([](const auto& each) { return line_for(each); }, event);
}

} // namespace latchkey
