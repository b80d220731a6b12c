#include "redis/protocol.hpp"

#include "redis/join.hpp"

#include <fmt/format.h>
#include <hiredis/read.h>

#include <utility>

namespace latchkey::redis {
namespace {

const Reply& nil() {
    static const Reply* const reply = new Reply; // outlives the flush at exit
    return *reply;
}

/// Elements are added as they arrive. The stock functions allocate what an array's header claims.
void* add(const redisReadTask* task, Reply reply) {
    auto& progress = *static_cast<Reader::Progress*>(task->privdata);
    progress.size += sizeof(Reply) + reply.text.size();
    if (task->parent == nullptr) {
        return &(progress.reply = std::move(reply));
    }
    return &static_cast<Reply*>(task->parent->obj)->elements.emplace_back(std::move(reply));
}

redisReplyObjectFunctions make_builders() {
    redisReplyObjectFunctions builders{};
    builders.createString = [](const redisReadTask* task, char* text, std::size_t size) {
        const auto type = task->type == REDIS_REPLY_ERROR ? Reply::Type::error : Reply::Type::text;
        return add(task, {.type = type, .text = {text, size}});
    };
    // The size's type differs between versions of hiredis.
    builders.createArray = [](const redisReadTask* task, auto /*size*/) {
        return add(task, {.type = Reply::Type::array});
    };
    builders.createInteger = [](const redisReadTask* task, long long value) {
        return add(task, {.type = Reply::Type::integer, .integer = value});
    };
    builders.createNil = [](const redisReadTask* task) { return add(task, {}); };
    return builders;
}

} // namespace

const Reply& Reply::operator[](std::size_t index) const {
    return index < elements.size() ? elements[index] : nil();
}

const Reply& Reply::field(std::string_view name) const {
    for (std::size_t index = 0; index < elements.size(); index += 2) {
        if (elements[index].text == name) {
            return (*this)[index + 1];
        }
    }
    return nil();
}

void append_header(std::string& out, std::size_t arguments) {
    append_all(out, {"*", Digits{arguments}, "\r\n"});
}

void append_argument(std::string& out, std::string_view argument) {
    append_all(out, {"$", Digits{argument.size()}, "\r\n", argument, "\r\n"});
}

std::string encode(std::initializer_list<std::string_view> arguments) {
    std::string out;
    append_header(out, arguments.size());
    for (const std::string_view argument : arguments) {
        append_argument(out, argument);
    }
    return out;
}

Reader::Reader() {
    static redisReplyObjectFunctions builders = make_builders();
    reader_ = redisReaderCreateWithFunctions(&builders);
    if (reader_ == nullptr) {
        throw std::bad_alloc{};
    }
    reader_->privdata = &progress_;
}

Reader::~Reader() {
    redisReaderFree(reader_);
}

void Reader::feed(std::string_view bytes) {
    redisReaderFeed(reader_, bytes.data(), bytes.size());
}

std::optional<Reply> Reader::next() {
    void* whole = nullptr;
    if (redisReaderGetReply(reader_, &whole) != REDIS_OK) {
        throw ProtocolError{static_cast<const char*>(reader_->errstr)};
    }
    if (whole != nullptr) {
        return std::exchange(progress_, {}).reply;
    }
    if (progress_.size + (reader_->len - reader_->pos) > max_reply_size) {
        throw ProtocolError{fmt::format("a reply of over {} MiB", max_reply_size >> 20U)};
    }
    return std::nullopt;
}

} // namespace latchkey::redis
