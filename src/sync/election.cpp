#include <latchkey/election.hpp>

#include "engine/errand.hpp"
#include "sync/lookout.hpp"
#include "sync/pool.hpp"

#include <latchkey/client.hpp>
#include <latchkey/limits.hpp>

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace latchkey {
namespace {

std::shared_ptr<const sync::Pool> candidacy(const sync::Pool& election, std::string_view value) {
    if (value.size() > limits::max_name_size) {
        throw std::invalid_argument{election.object().describe(
            fmt::format("a value may have up to {} bytes, and this one has {}",
                        limits::max_name_size, value.size()))};
    }
    sync::Claim claim = election.claim;
    claim.value = std::make_shared<const std::string>(value);
    return std::make_shared<const sync::Pool>(election.core, std::move(claim));
}

struct Vigil {
    using Raw = std::optional<Leader>;

    Vigil(const std::shared_ptr<const sync::Pool>& its_election, Duration its_timeout,
          std::uint64_t its_term)
        : core{its_election->core}, object{its_election->claim.object}, election{its_election},
          timeout{its_timeout}, term{its_term} {}

    std::shared_ptr<engine::Wait> start(engine::Engine& engine,
                                        engine::Completion<Raw> done) const {
        return sync::start_lookout(engine, election->claim, term, timeout, std::move(done));
    }
    static Raw finish(Raw leader) { return leader; }
    [[nodiscard]] bool has_succeeded(const Raw& leader) const {
        return (leader ? leader->term : 0) != term;
    }

    std::shared_ptr<engine::Core> core;
    std::shared_ptr<const engine::Object> object;
    std::shared_ptr<const sync::Pool> election;
    Duration timeout;
    std::uint64_t term;
};

} // namespace

struct Election::Campaign : sync::Acquisition {
    Campaign(const sync::Pool& election, Duration its_timeout, std::string_view value)
        : Acquisition{candidacy(election, value), its_timeout} {}

    // NOLINTNEXTLINE(*-shadowing-base-method): an errand is used by its own type only
    [[nodiscard]] std::optional<Leadership> finish(sync::Grant grant) const {
        return grant ? std::optional{Leadership{core->lease(std::move(grant))}} : std::nullopt;
    }
};

// Each term needs a grant of its own, as the server must have its value.
Election Client::election(std::string_view name, const HoldOptions& options) const {
    return Election{std::make_shared<const sync::Pool>(
        core_, sync::Claim{.object = core_->object("election", name),
                           .options = options,
                           .kind = sync::Claim::Kind::election,
                           .alone = true})};
}

Election::Election(std::shared_ptr<const sync::Pool> pool) noexcept : pool_{std::move(pool)} {}

Leadership Election::campaign(std::string_view value, const std::stop_token& stop) const {
    return try_campaign_for(Duration::forever(), value, stop).value(); // NOLINT(*-optional-access)
}

std::optional<Leadership> Election::try_campaign(std::string_view value) const {
    return try_campaign_for(Duration{}, value);
}

std::optional<Leadership> Election::try_campaign_for(Duration timeout, std::string_view value,
                                                     const std::stop_token& stop) const {
    return engine::run(Campaign{*pool_, timeout, value}, stop);
}

Operation<Leadership> Election::async_campaign(std::string_view value) const {
    return engine::untimed(Campaign{*pool_, Duration::forever(), value});
}

Operation<std::optional<Leadership>>
Election::async_try_campaign_for(Duration timeout, std::string_view value) const {
    return engine::operation(Campaign{*pool_, timeout, value});
}

std::optional<Leader> Election::leader() const {
    return sync::read_leader(*pool_);
}

std::optional<Leader> Election::await_change(std::uint64_t term,
                                             const std::stop_token& stop) const {
    return await_change_for(Duration::forever(), term, stop);
}

std::optional<Leader> Election::await_change_for(Duration timeout, std::uint64_t term,
                                                 const std::stop_token& stop) const {
    return engine::run(Vigil{pool_, timeout, term}, stop);
}

Operation<std::optional<Leader>> Election::async_await_change(std::uint64_t term) const {
    return async_await_change_for(Duration::forever(), term);
}

Operation<std::optional<Leader>> Election::async_await_change_for(Duration timeout,
                                                                  std::uint64_t term) const {
    return engine::operation(Vigil{pool_, timeout, term});
}

void Election::watch(const std::function<void(const std::optional<Leader>&)>& observer,
                     const std::stop_token& stop) const {
    constexpr std::uint64_t no_such_term = std::uint64_t{1} << 53U;
    try {
        for (std::uint64_t term = no_such_term;;) {
            const std::optional<Leader> leader = await_change(term, stop);
            term = leader ? leader->term : 0;
            observer(leader);
        }
    } catch (const Stopped&) {
        // It could also be the observer's own, from a wait with another token.
        if (!stop.stop_requested()) {
            throw;
        }
    }
}

bool Election::depose() const {
    return pool_->revoke();
}

const std::string& Election::name() const noexcept {
    return pool_->object().name;
}

} // namespace latchkey
