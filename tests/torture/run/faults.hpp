#pragma once

#include "torture/dice.hpp"
#include "torture/history.hpp"

#include <cstdint>
#include <span>
#include <string_view>

namespace latchkey::torture {

struct Stage;

/// The least topology that a fault needs.
enum class Needs : std::uint8_t { server, replicas, cluster };

struct Fault {
    std::string_view name;
    /// Returns when the fault is over.
    void (*strike)(Stage&, Dice&);
    Needs needs = Needs::server;
};

/// One of each kind can be in force at a time.
[[nodiscard]] std::span<const Fault> client_faults();
[[nodiscard]] std::span<const Fault> server_faults();

} // namespace latchkey::torture
