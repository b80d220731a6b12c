// A pool of database connections is capped at two, then grown and shrunk while it is in use.

#include <latchkey/latchkey.hpp>

#include <chrono>
#include <future>
#include <iostream>

using namespace std::chrono_literals;

int main() {
    const auto client = latchkey::Client::from_environment();
    const auto pool = client.semaphore("db-connections", 2);
    bool all_true = true;
    const auto show = [&](const char* claim, bool is_true) {
        std::cout << (is_true ? "yes: " : "NO:  ") << claim << '\n';
        all_true = all_true && is_true;
    };

    latchkey::Lease first = pool.acquire();
    latchkey::Lease second = pool.acquire();
    auto waiter = std::async(std::launch::async, [&] { return pool.acquire(); });
    show("with 2 permits, a third worker waits",
         waiter.wait_for(200ms) == std::future_status::timeout);

    // Any process may do this, as may `latchkey semaphore set db-connections 3`.
    pool.set_permits(3);
    latchkey::Lease third = waiter.get();
    show("growing to 3 lets it in", third.valid());

    pool.set_permits(1);
    show("shrinking to 1 revokes nothing", first.release() && second.release());
    show("but nobody enters while one is still held", !pool.try_acquire());

    third.release();
    pool.reset_permits();
    show("a reset brings back the declared 2", pool.available() == 2);

    return all_true ? 0 : 1;
}
