#include "driver.hpp"

namespace bench {
namespace {

class UnguardedSession final : public Session {
public:
    void acquire(const std::string&, int) override {}
    void acquire_shared(const std::string&) override {}
    void acquire_all(std::vector<std::string>) override {}
    void release() override {}
    void arm(const std::string&) override {}
    void count_down(const std::string&) override {}
    void wait(const std::string&) override {}
    void arrive_and_wait(const std::string&, std::int64_t) override {}
};

} // namespace

SessionFactory connect_unguarded(const Endpoint&) {
    return [] { return std::make_unique<UnguardedSession>(); };
}

} // namespace bench
