#include "lock_and_barrier.hpp"

#include <latchkey/testing/server.hpp>

int main() {
    const latchkey::testing::Server server;
    run_lock_and_barrier(server.url());
}
