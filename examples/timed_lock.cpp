// Waits up to 3 s for a lock, and holds it for 10 s at the most, even if the work hangs.

#include <latchkey/latchkey.hpp>

#include <chrono>
#include <iostream>
#include <optional>
#include <stop_token>

using namespace std::chrono_literals;

namespace {

/// Work that would never end, but for its stop token.
void hang(const std::stop_token& stop) {
    latchkey::sleep_for(latchkey::Duration::forever(), stop);
}

} // namespace

int main() {
    const auto client = latchkey::Client::from_environment();
    // Without `.renew = false`, the lease would renew itself for as long as this process lives.
    const auto stock = client.mutex("stock/42", {.lease = 10s, .renew = false});

    std::optional<latchkey::Lease> first = stock.try_acquire_for(3s);
    if (!first) {
        std::cout << "someone else has it\n";
        return 1;
    }
    std::cout << "locked with token " << first->token() << '\n';

    const bool rival_got_in = stock.try_acquire_for(3s).has_value();
    std::cout << "a rival " << (rival_got_in ? "got in" : "gave up after 3 s") << '\n';

    hang(first->stop_token());
    std::cout << "the 10 s are over, and the work was told to stop\n";

    std::optional<latchkey::Lease> second = stock.try_acquire_for(3s);
    if (!second) {
        return 1;
    }
    std::cout << "locked again with token " << second->token() << '\n';

    const bool fenced = !first->valid() && second->token() > first->token();
    return !rival_got_in && fenced && second->release() ? 0 : 1;
}
