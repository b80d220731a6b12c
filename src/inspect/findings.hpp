#pragma once

#include "redis/clock.hpp"
#include "redis/failure.hpp"
#include "redis/protocol.hpp"
#include "redis/settings.hpp"

#include <latchkey/diagnosis.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// What a server's answers mean. There is no I/O here.
namespace latchkey::inspect {

/// What one primary has told. What it withholds is empty.
struct Examination {
    redis::Reply hello{};
    redis::Span round_trip{};
    std::string info{};
    std::string appendfsync{};
    std::string snapshots{};

    /// Why the client would turn back as it connects, for want of a right or a database.
    std::optional<redis::Failure> denial{};
    bool allows_wait = true;
    /// Denied rights, as an ACL names them, with a space before each.
    std::string lacks_for_cluster{};
    std::string lacks_for_operators{};
};

/// These leave `server` empty.
[[nodiscard]] std::vector<Finding> judge(const Examination& server,
                                         const redis::Settings& settings);
[[nodiscard]] Finding finding_of(std::string_view topic, const redis::Failure& failure);

} // namespace latchkey::inspect
