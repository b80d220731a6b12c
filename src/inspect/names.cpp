#include "inspect/names.hpp"

#include "inspect/console.hpp"

#include <latchkey/errors.hpp>
#include <latchkey/limits.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace latchkey::inspect {
namespace {

/// Room for the longest name with every byte escaped.
constexpr std::size_t max_pattern_size = 2 * limits::max_name_size;

std::string literal_glob(std::string_view text) {
    std::string glob;
    for (const char byte : text) {
        glob += {'\\', byte};
    }
    return glob;
}

class Scan {
public:
    Scan(engine::Core& core, std::string_view pattern, std::stop_token stop)
        : engine_{core.engine()}, server_{core.server()}, prefix_{core.settings()->prefix},
          glob_{fmt::format("{}:{{???}}:{}", literal_glob(prefix_), pattern)},
          stop_{std::move(stop)} {}

    std::vector<std::string> run() && {
        Console first{engine_, engine_.primary_of(*server_)};
        if (!first.session().clustered) {
            scan(first);
        } else {
            const auto map = redis::SlotMap::read(ask(first, redis::encode({"CLUSTER", "SLOTS"})),
                                                  first.endpoint());
            for (const redis::Endpoint& primary : primaries_of(map)) {
                Console shard{engine_, primary};
                scan(shard);
            }
        }
        // A scan may give a key twice.
        std::ranges::sort(names_);
        names_.erase(std::ranges::unique(names_).begin(), names_.end());
        return std::move(names_);
    }

private:
    redis::Reply ask(Console& console, const std::string& command) const {
        if (stop_.stop_requested()) {
            std::rethrow_exception(engine::Engine::stopped(*server_));
        }
        redis::Reply reply = console.ask(command);
        if (reply.is_error() && reply.text.starts_with("NOPERM")) {
            throw Misconfigured{server_->describe(
                "the ACL user may not run SCAN, which lists objects; give it an operator's rights, "
                "+scan +hscan")};
        }
        if (auto failure = reply.is_error() ? redis::interpret(reply.text) : console.failure()) {
            failure->message = console.endpoint().text() + ": " + failure->message;
            std::rethrow_exception(server_->error(*failure));
        }
        return reply;
    }

    void scan(Console& console) {
        if (const int database = engine_.settings().database; database != 0) {
            static_cast<void>(ask(console, redis::encode({"SELECT", std::to_string(database)})));
        }
        std::string cursor = "0";
        do {
            const redis::Reply page =
                ask(console, redis::encode({"SCAN", cursor, "MATCH", glob_, "COUNT", "1000"}));
            cursor = page[0].text;
            for (const redis::Reply& key : page[1].elements) {
                add(key.text);
            }
        } while (cursor != "0" && !cursor.empty());
    }

    // No name leads to a key with the wrong tag, so that is somebody else's.
    void add(std::string_view key) {
        const auto name = key.substr(std::min(server_->text.size(), key.size()));
        if (!name.empty() && name.size() <= limits::max_name_size &&
            redis::object_key(prefix_, name).text == key) {
            names_.emplace_back(name);
        }
    }

    engine::Engine& engine_;
    /// Its key is as long as what comes before a name.
    std::shared_ptr<const engine::Object> server_;
    std::string prefix_;
    std::string glob_;
    std::stop_token stop_;
    std::vector<std::string> names_;
};

} // namespace

void check_pattern(std::string_view pattern) {
    if (pattern.empty() || pattern.size() > max_pattern_size) {
        throw std::invalid_argument{fmt::format(
            "a pattern must have 1 to {} bytes; * matches every name", max_pattern_size)};
    }
}

std::vector<std::string> find_names(engine::Core& core, std::string_view pattern,
                                    const std::stop_token& stop) {
    return Scan{core, pattern, stop}.run();
}

} // namespace latchkey::inspect
