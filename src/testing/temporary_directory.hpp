#pragma once

#include "testing/child.hpp"
#include "testing/posix.hpp"

#include <optional>
#include <string>

namespace latchkey::testing {

/// A new directory under `TMPDIR` that only this user can enter. Another process removes it, so it
/// also goes when this one is killed.
class TemporaryDirectory {
public:
    TemporaryDirectory();
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
    ~TemporaryDirectory();

    [[nodiscard]] const std::string& path() const noexcept { return path_; }

private:
    std::string path_;
    Descriptor lifeline_;
    std::optional<Child> remover_;
};

} // namespace latchkey::testing
