#include "testing/temporary_directory.hpp"

#include <sys/socket.h>

#include <cstdlib>
#include <filesystem>

namespace latchkey::testing {

TemporaryDirectory::TemporaryDirectory()
    : path_{absolute(std::filesystem::temp_directory_path()) / "latchkey-XXXXXX"} {
    auto [ours, theirs] = socket_pair();
    checked(::mkdtemp(path_.data()) ? 0 : -1, "make a temporary directory");
    remover_.emplace(
        std::vector<std::string>{"/bin/sh", "-c", R"(read -r _; command -p rm -rf "$0")", path_},
        Child::Streams{theirs.get(), theirs.get(), theirs.get()}, Child::Orphaned::lives);
    lifeline_ = std::move(ours);
}

TemporaryDirectory::~TemporaryDirectory() {
    // Closing would not be enough while a forked child has a copy of the descriptor.
    ::shutdown(lifeline_.get(), SHUT_WR);
    remover_->wait();
}

} // namespace latchkey::testing
