#include "engine/stopwatch.hpp"

#include <latchkey/errors.hpp>

#include <utility>

namespace latchkey::engine {

void Stopwatch::on_error(const std::exception_ptr& error) const {
    if (engine_ == nullptr) {
        return;
    }
    try {
        std::rethrow_exception(error);
    } catch (const Stopped&) {
        report(WaitOutcome::stopped, {});
    } catch (const std::exception& thrown) {
        report(WaitOutcome::failed, thrown.what());
    } catch (...) {
        report(WaitOutcome::failed, "an exception of an unknown type");
    }
}

void Stopwatch::report(WaitOutcome outcome, std::string error) const {
    engine_->report(WaitEnded{.primitive = object_->kind,
                              .name = object_->name,
                              .duration = redis::Clock::now() - started_,
                              .outcome = outcome,
                              .error = std::move(error)});
}

} // namespace latchkey::engine
