#include "redis/keyspace.hpp"

#include <fmt/compile.h>

namespace latchkey::redis {
namespace {

/// FNV-1a, folded. It is part of the stored layout.
std::uint16_t bucket_of(std::string_view name) {
    std::uint32_t hash = 2166136261U;
    for (const char byte : name) {
        hash = (hash ^ static_cast<unsigned char>(byte)) * 16777619U;
    }
    return static_cast<std::uint16_t>((hash ^ (hash >> 16U)) % bucket_count);
}

} // namespace

// The tag comes before the name, so braces in a name mean nothing to the server.
Key object_key(std::string_view prefix, std::string_view name) {
    const std::uint16_t bucket = bucket_of(name);
    return {.text = fmt::format(FMT_COMPILE("{}:{{{:03x}}}:{}"), prefix, bucket, name),
            .bucket = bucket};
}

std::string ledger_key(std::string_view prefix) {
    return fmt::format("{}:ledger", prefix);
}

std::string channel_name(std::string_view ledger, std::string_view client) {
    return fmt::format("{}:{}", ledger, client);
}

} // namespace latchkey::redis
