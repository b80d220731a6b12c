#pragma once

#include "engine/answer.hpp"
#include "redis/failure.hpp"
#include "redis/keyspace.hpp"
#include "redis/settings.hpp"

#include <latchkey/duration.hpp>

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <string_view>

namespace latchkey::engine {

/// A named thing on a server, and the wording of errors about it.
struct Object : redis::Key {
    /// "mutex", "latch" and so on.
    std::string_view kind;
    std::string name;
    std::shared_ptr<const redis::Settings> settings;

    /// Throws `std::invalid_argument` for a bad name.
    [[nodiscard]] static std::shared_ptr<const Object>
    make(std::shared_ptr<const redis::Settings> settings, std::string_view kind,
         std::string_view name);

    /// Puts the object and the server before `problem`.
    [[nodiscard]] std::string describe(std::string_view problem) const;

    template <class Exception>
    [[nodiscard]] std::exception_ptr error(std::string_view problem) const {
        return std::make_exception_ptr(Exception{describe(problem)});
    }
    [[nodiscard]] std::exception_ptr error(const redis::Failure& failure) const;

    /// For the refusals that all scripts share, and for an answer that the caller does not know.
    [[nodiscard]] std::exception_ptr refusal(const Answer& answer) const;

    /// These throw `std::invalid_argument` for what is outside latchkey/limits.hpp.
    void check_id(std::string_view id) const;
    void check_count(std::string_view what, std::int64_t count, std::int64_t least = 1) const;
    void check_lease(Duration lease) const;
    void check_retention(std::string_view what, Duration duration) const;
};

} // namespace latchkey::engine
