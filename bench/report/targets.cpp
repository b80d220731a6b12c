#include "report.hpp"

#include <algorithm>
#include <cmath>

namespace bench {
namespace {

class Checklist {
public:
    explicit Checklist(const Comparison& comparison) : comparison_{comparison} {}

    void speed(double times, const Series* other, std::string_view driver = "latchkey") {
        if (const Series* ours = comparison_.best_of(driver); ours && other) {
            const double ratio = comparison_.speed(*ours) / comparison_.speed(*other);
            targets.push_back(
                {fmt::format("{} at least {}x as fast as {}", driver, times, other->driver.name),
                 ratio, ratio >= times});
        }
    }

    void cost(std::string_view what, Seconds Sample::* figure, double most, const Series* other) {
        if (const Series* ours = comparison_.best_of("latchkey"); ours && other) {
            const double ratio = ours->median().*figure / other->median().*figure;
            targets.push_back(
                {fmt::format("{} at most {} of that of {}", what, most, other->driver.name), ratio,
                 ratio <= most});
        }
    }

    void fairness(double most) {
        if (const Series* ours = comparison_.best_of("latchkey")) {
            const std::vector<double> shares = ours->median().shares;
            double worst = 0;
            for (const double share : shares) {
                worst = std::max(worst, std::abs(share * static_cast<double>(shares.size()) - 1));
            }
            targets.push_back({fmt::format("every process within {} of an equal share", most),
                               worst, worst <= most});
        }
    }

    std::vector<Target> targets;

private:
    const Comparison& comparison_;
};

} // namespace

std::vector<Target> check_targets(const Comparison& comparison) {
    const std::string_view workload = comparison.workload.name;
    const Series* peer = comparison.best_peer();
    const Series* baseline = comparison.best_of("baseline");
    const Series* redisson = comparison.best_of("redisson");
    Checklist check{comparison};
    if (comparison.setting.replicas > 0) {
        check.speed(2, redisson);
    } else if (workload == "solo") {
        check.speed(comparison.setting.delay > Seconds{} ? 1.9 : 2, peer);
        check.speed(1.3, baseline);
        check.speed(1, peer, "confirmed");
    } else if (workload == "many") {
        check.speed(2, peer);
        check.cost("server CPU", &Sample::server_cpu, 0.5, peer);
    } else if (workload == "hot") {
        check.speed(10, peer);
        check.cost("longest wait", &Sample::longest_wait, 0.1, peer);
        check.fairness(0.2);
    } else if (workload == "handoff") {
        check.speed(1, peer);
        check.cost("p99 wait", &Sample::p99_wait, 0.2, peer);
    } else if (workload == "permits") {
        check.speed(3, peer);
    } else if (workload == "latch") {
        check.speed(4, redisson);
    } else if (workload == "barrier") {
        check.speed(5, baseline);
        check.speed(10, redisson);
    }
    return check.targets;
}

} // namespace bench
