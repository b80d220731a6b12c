// The lock that most people write first: SET NX PX, work, DEL. It is here to be caught.

#include "support/redis.hpp"
#include "torture/worker.hpp"

namespace latchkey::torture {
namespace {

bool use(const Worker& worker, std::uint16_t port) {
    const Time asked = now();
    const auto lease = std::to_string(short_lease / 1ms);
    while (test::redis_command(port, {"SET", "naive", "1", "NX", "PX", lease}).text != "OK") {
        worker.sleep(50ms);
    }
    const Value token{"token", test::redis_command(port, {"INCR", "naive-token"}).integer};
    worker.journal.record("granted", "naive",
                          {token, {"asked", asked}, {"weight", 1}, {"capacity", 1}, {"limit", 0}});
    worker.sleep(short_lease / 3);
    worker.journal.record("valid", "naive", {token});
    test::redis_command(port, {"DEL", "naive"});
    worker.sleep(100ms);
    return true;
}

void start_naive(Worker& worker) {
    const auto port =
        static_cast<std::uint16_t>(std::stoi(worker.url.substr(worker.url.rfind(':') + 1)));
    worker.repeat("naive", [&worker, port](Dice&) { return use(worker, port); });
}

const Workload naive_workload{"naive", start_naive, Workload::Kind::unsafe};

} // namespace
} // namespace latchkey::torture
