#pragma once

#include "engine/hold.hpp"

#include <cstdint>
#include <memory>
#include <vector>

namespace latchkey::engine {

/// Several holds as one. Each part keeps its own entry and renewals. The whole is lost when any
/// part is, and gives them all up once the holder has been told.
class JointHold final : public Hold {
public:
    using Parts = std::vector<std::shared_ptr<Hold>>;

    /// Needs the loop's lock, and parts that nobody else has.
    [[nodiscard]] static std::shared_ptr<JointHold> make(Engine& engine, std::uint64_t token,
                                                         Parts parts);
    JointHold(Engine& engine, std::uint64_t token, Parts parts);

    [[nodiscard]] redis::Span remaining() noexcept override;
    void abandon() noexcept override;
    void end(Completion<bool> confirm) override;

    /// A part was lost, and its request to stop has returned.
    void on_loss_told();

private:
    const Parts parts_;
    std::ptrdiff_t losses_told_ = 0;
    bool over_ = false;
};

} // namespace latchkey::engine
