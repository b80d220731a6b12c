#pragma once

#include "engine/answer.hpp"
#include "engine/object.hpp"
#include "redis/fields.hpp"

#include <latchkey/inspect.hpp>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>

namespace latchkey::inspect {

/// Puts one object together from the answers of lua/describe.lua. It does no I/O.
class Description {
public:
    Description(std::shared_ptr<const engine::Object> object, Detail detail)
        : object_{std::move(object)}, detail_{detail} {}

    [[nodiscard]] const std::shared_ptr<const engine::Object>& object() const { return object_; }
    [[nodiscard]] bool is_complete() const { return answered_ && cursors_.empty(); }

    /// The fields of the next request.
    [[nodiscard]] redis::Fields question() const;
    /// Throws `Misconfigured` if the user lacks a right.
    void add(engine::Answer answer);

    /// Empty if there is no such object.
    [[nodiscard]] std::optional<ObjectInfo> take();

private:
    /// Returns whether it told of anyone new.
    bool add_line(ObjectInfo& info, const engine::Answer& line, Timestamp now);

    std::shared_ptr<const engine::Object> object_;
    Detail detail_;
    std::optional<ObjectInfo> info_;
    /// Where each unfinished list goes on.
    std::map<std::string, std::string> cursors_;
    /// Who has been listed, since a list that changes is read again from its start.
    std::unordered_set<std::string> listed_;
    int pages_without_news_ = 0;
    bool answered_ = false;
};

} // namespace latchkey::inspect
