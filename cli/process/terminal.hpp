#pragma once

#include "process/descriptor.hpp"

#include <sys/types.h>

namespace latchkey::cli {

/// The controlling terminal, on loan from the wrapper's process group to the command's. Without
/// one, nobody has it and nothing happens. The caller must have SIGTTOU blocked.
class Terminal {
public:
    Terminal() = default;

    /// The terminal of this process, whose group is the lender.
    [[nodiscard]] static Terminal open();

    /// Whether the command should have it from the start. In a pipeline, or behind `&` in a script,
    /// other members of the wrapper's group are running and may need it, so there the command gets
    /// it when it first asks.
    [[nodiscard]] static bool is_ours_alone() noexcept;

    [[nodiscard]] bool is_with(pid_t group) const noexcept;

    /// Does nothing unless the wrapper's group has it.
    void lend_to(pid_t group) const noexcept;

    /// Does nothing if it has gone on to a living third party, such as the shell.
    void take_back_from(pid_t group) const noexcept;

    [[nodiscard]] int descriptor() const noexcept { return device_.get(); }

private:
    Descriptor device_;
    pid_t lender_ = 0;
};

} // namespace latchkey::cli
