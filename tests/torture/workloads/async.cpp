// Callbacks take a lock, and stops strike them before, at and after their grants.

#include "torture/worker.hpp"

#include <latchkey/errors.hpp>
#include <latchkey/mutex.hpp>

#include <array>
#include <future>

namespace latchkey::torture {
namespace {

/// True if it held the lock. Every other grant is left unread, and has to be given back.
std::future<bool> contend_by_callback(const Worker& worker, const Mutex& mutex, bool reads,
                                      const std::stop_token& stop) {
    const Terms terms{.object = mutex.name(), .asked = now()};
    std::packaged_task<bool(Result<Lease>)> callback{[&worker, terms, reads](Result<Lease> result) {
        try {
            return (reads || result.error()) && worker.hold(result.take(), terms, 2ms);
        } catch (const Stopped&) {
            return false;
        } catch (const Unavailable& error) {
            worker.journal.record("unavailable", terms.object, {}, error.what());
        } catch (const std::exception& error) {
            worker.journal.record("error", terms.object, {}, error.what());
        }
        return false;
    }};
    auto held = callback.get_future();
    mutex.async_acquire().start(std::move(callback), stop);
    return held;
}

void start_async(Worker& worker) {
    const Mutex mutex = worker.client.mutex("async", {.lease = long_lease});
    worker.repeat("async", [&worker, mutex](Dice& dice) {
        worker.sleep(dice.between(200ms, 1200ms));
        const std::stop_source hasty;
        std::array contenders{contend_by_callback(worker, mutex, true, hasty.get_token()),
                              contend_by_callback(worker, mutex, false, hasty.get_token()),
                              contend_by_callback(worker, mutex, true, worker.stop()),
                              contend_by_callback(worker, mutex, true, hasty.get_token())};
        std::this_thread::sleep_for(dice.between(0ms, 6ms));
        hasty.request_stop();
        bool held = false;
        for (auto& contender : contenders) {
            held = contender.get() || held;
        }
        return held;
    });
}

const Workload async_workload{"async", start_async};

} // namespace
} // namespace latchkey::torture
