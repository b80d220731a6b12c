#pragma once

#include "engine/answer.hpp"
#include "engine/object.hpp"
#include "engine/wait.hpp"
#include "redis/request.hpp"

#include <memory>

namespace latchkey::engine {

class Engine;

/// Sends one request and passes on its answer, or `Unavailable` after the request timeout. From
/// then on the request is not sent again, unless its `keep_until` says so.
void start_call(Engine& engine, std::shared_ptr<const Object> object, redis::Request request,
                Completion<Answer> done);

} // namespace latchkey::engine
