#pragma once

#include <unistd.h>

#include <map>
#include <string>
#include <vector>

namespace latchkey::cli {

/// A command to run.
struct Program {
    /// The first is looked up in the `PATH` of the command's environment.
    std::vector<std::string> arguments;

    /// Set on top of this process's environment.
    std::map<std::string, std::string> environment{};

    int input = STDIN_FILENO;
};

/// A program laid out ahead of `fork`, as the child of a process with threads may not allocate.
class PreparedProgram {
public:
    /// `kept` are descriptors that the watchdog needs for itself.
    PreparedProgram(const Program& program, const std::vector<int>& kept);
    PreparedProgram(const PreparedProgram&) = delete;
    PreparedProgram& operator=(const PreparedProgram&) = delete;
    PreparedProgram(PreparedProgram&&) = delete;
    PreparedProgram& operator=(PreparedProgram&&) = delete;
    ~PreparedProgram() = default;

    /// Puts the input in place, and closes every descriptor that was neither inherited nor kept.
    void arrange_descriptors() const noexcept;

    /// Restores the inherited signal settings and becomes the program. Returns `errno` if it fails.
    [[nodiscard]] int execute() noexcept;

private:
    std::vector<std::string> arguments_;
    std::vector<std::string> variables_;
    std::vector<char*> argument_pointers_;
    std::vector<char*> variable_pointers_;
    std::vector<int> open_descriptors_;
    int input_;
};

} // namespace latchkey::cli
