#include "redis/keyspace.hpp"

#include "redis/join.hpp"
#include "redis/scan.hpp"

#include <array>
#include <utility>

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

/// Three hex digits.
std::string tag_of(std::uint16_t bucket) {
    constexpr std::string_view hex = "0123456789abcdef";
    return {hex[(bucket >> 8U) & 0xFU], hex[(bucket >> 4U) & 0xFU], hex[bucket & 0xFU]};
}

// The cluster specification's rule: CRC-16/XMODEM of the tag, modulo the number of slots.
std::uint16_t slot_of_tag(std::string_view tag) {
    unsigned crc = 0;
    for (const char byte : tag) {
        crc ^= unsigned{static_cast<unsigned char>(byte)} << 8U;
        for (int bit = 0; bit < 8; ++bit) {
            crc = (crc << 1U) ^ ((crc & 0x8000U) != 0 ? 0x1021U : 0U);
        }
    }
    return static_cast<std::uint16_t>(crc % slot_count);
}

/// Of the words of four letters from g to v, which between them reach every slot, the last that is
/// in this one. It is part of the stored layout.
std::string_view tag_in(std::uint16_t slot) {
    using Tag = std::array<char, 4>;
    static std::array<Tag, slot_count> tags;
    [[maybe_unused]] static const bool filled = [] {
        for (unsigned word = 0; word <= 0xFFFFU; ++word) {
            const auto letter = [word](unsigned at) {
                return static_cast<char>('g' + ((word >> at) & 0xFU));
            };
            const Tag tag{letter(12), letter(8), letter(4), letter(0)};
            tags.at(slot_of_tag({tag.data(), tag.size()})) = tag;
        }
        return true;
    }();
    return {tags.at(slot).data(), tags.at(slot).size()};
}

} // namespace

// The tag comes before the name, so braces in a name mean nothing to the server.
Key object_key(std::string_view prefix, std::string_view name) {
    const std::uint16_t bucket = bucket_of(name);
    return {.text = join({prefix, ":{", tag_of(bucket), "}:", name}), .bucket = bucket};
}

Key foreign_key(std::string text) {
    const std::string_view after_brace = cut(text, '{').second;
    const std::string_view tag = cut(after_brace, '}').first;
    const bool tagged = !tag.empty() && tag.size() < after_brace.size();
    const auto bucket = static_cast<std::uint16_t>(bucket_count + slot_of_tag(tagged ? tag : text));
    return {.text = std::move(text), .bucket = bucket};
}

std::string ledger_key(std::string_view prefix) {
    return join({prefix, ":ledger"});
}

std::string ledger_key(std::string_view prefix, std::uint16_t bucket) {
    return join({prefix, ":ledger:{",
                 is_foreign(bucket) ? std::string{tag_in(slot_of(bucket))} : tag_of(bucket), "}"});
}

std::optional<std::uint16_t> bucket_in(std::string_view name) {
    const auto bucket = read_number<std::uint16_t>(cut(cut(name, '{').second, '}').first, 16);
    return bucket && *bucket < bucket_count ? bucket : std::nullopt;
}

std::uint16_t slot_of(std::uint16_t bucket) {
    return is_foreign(bucket) ? static_cast<std::uint16_t>(bucket - bucket_count)
                              : slot_of_tag(tag_of(bucket));
}

} // namespace latchkey::redis
