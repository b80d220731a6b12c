#include "process/program.hpp"

#include "process/inheritance.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <iterator>
#include <limits>
#include <string_view>

namespace latchkey::cli {
namespace {

std::vector<std::string> environment_with(const std::map<std::string, std::string>& settings) {
    std::vector<std::string> variables;
    for (char** entry = environ; *entry != nullptr; entry = std::next(entry)) {
        const std::string_view variable{*entry};
        if (!settings.contains(std::string{variable.substr(0, variable.find('='))})) {
            variables.emplace_back(variable);
        }
    }
    for (const auto& [name, value] : settings) {
        variables.emplace_back(name).append("=").append(value);
    }
    return variables;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
    std::vector<char*> pointers(strings.size() + 1, nullptr);
    std::ranges::transform(strings, pointers.begin(),
                           [](std::string& text) { return text.data(); });
    return pointers;
}

} // namespace

PreparedProgram::PreparedProgram(const Program& program, const std::vector<int>& kept)
    : arguments_{program.arguments}, variables_{environment_with(program.environment)},
      argument_pointers_{pointers_to(arguments_)}, variable_pointers_{pointers_to(variables_)},
      open_descriptors_{inheritance().descriptors}, input_{program.input} {
    std::ranges::copy_if(kept, std::back_inserter(open_descriptors_),
                         [](int descriptor) { return descriptor >= 0; });
    std::ranges::sort(open_descriptors_);
}

void PreparedProgram::arrange_descriptors() const noexcept {
    ::dup2(input_, STDIN_FILENO);
    unsigned first_unused = 0;
    for (const int descriptor : open_descriptors_) {
        const auto used = static_cast<unsigned>(descriptor);
        if (first_unused < used) {
            ::close_range(first_unused, used - 1, 0);
        }
        first_unused = used + 1;
    }
    ::close_range(first_unused, std::numeric_limits<unsigned>::max(), 0);
}

int PreparedProgram::execute() noexcept {
    for (int signal = 1; signal < NSIG; ++signal) {
        const bool ignored = ::sigismember(&inheritance().ignored_signals, signal) == 1;
        static_cast<void>(std::signal(signal, ignored ? SIG_IGN : SIG_DFL));
    }
    ::pthread_sigmask(SIG_SETMASK, &inheritance().blocked_signals, nullptr);
    environ = variable_pointers_.data();
    ::execvp(argument_pointers_.front(), argument_pointers_.data());
    return errno;
}

} // namespace latchkey::cli
