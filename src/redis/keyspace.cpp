#include "redis/keyspace.hpp"

#include "redis/scan.hpp"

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
    return fmt::format(FMT_COMPILE("{}:ledger"), prefix);
}

std::string ledger_key(std::string_view prefix, std::uint16_t bucket) {
    return fmt::format(FMT_COMPILE("{}:ledger:{{{:03x}}}"), prefix, bucket);
}

std::optional<std::uint16_t> bucket_in(std::string_view name) {
    const auto bucket = read_number<std::uint16_t>(cut(cut(name, '{').second, '}').first, 16);
    return bucket && *bucket < bucket_count ? bucket : std::nullopt;
}

// The cluster specification's rule: CRC-16/XMODEM of the tag, modulo the number of slots.
std::uint16_t slot_of(std::uint16_t bucket) {
    unsigned crc = 0;
    for (const char digit : fmt::format(FMT_COMPILE("{:03x}"), bucket)) {
        crc ^= static_cast<unsigned>(digit) << 8U;
        for (int bit = 0; bit < 8; ++bit) {
            crc = (crc << 1U) ^ ((crc & 0x8000U) != 0 ? 0x1021U : 0U);
        }
    }
    return static_cast<std::uint16_t>(crc % 16384);
}

} // namespace latchkey::redis
