#include "torture/run/faults.hpp"
#include "torture/run/stage.hpp"

#include <array>
#include <csignal>
#include <thread>

namespace latchkey::torture {
namespace {

using std::this_thread::sleep_for;
using test::Link;
using test::Proxy;

/// Some outlast every lease, and some none.
Time spell(Dice& dice) {
    return dice.one_in(4) ? dice.between(long_lease * 3 / 4, long_lease * 5 / 4)
                          : dice.between(100ms, short_lease * 3 / 2);
}

Seat& pick(Stage& stage, Dice& dice, int first = 0) {
    const int number = first + dice.below(static_cast<int>(stage.seats.size()) - first);
    return stage.seats.at(static_cast<std::size_t>(number));
}

void kill_client(Stage& stage, Dice& dice) {
    Seat& seat = pick(stage, dice, 1);
    seat.kill();
    sleep_for(dice.between(0ms, 500ms));
    seat.start();
}

void stop_client(Stage& stage, Dice& dice) {
    Seat& seat = pick(stage, dice);
    const Time from = now();
    seat.process().signal(SIGSTOP);
    sleep_for(spell(dice));
    seat.process().signal(SIGCONT);
    stage.journal.record("hindered", seat.who(), {{"from", from}});
}

template <class Action>
void disturb(Stage& stage, Dice& dice, Link link, Action action) {
    Seat& seat = pick(stage, dice);
    const Time from = now();
    for (Proxy& proxy : seat.front().proxies()) {
        action(proxy, link);
    }
    sleep_for(spell(dice));
    for (Proxy& proxy : seat.front().proxies()) {
        proxy.heal();
    }
    // A holder learns of a restart on its command connection.
    if (link != Link::wakeups) {
        stage.journal.record("hindered", seat.who(), {{"from", from}});
    }
}

Link any_link(Dice& dice) {
    return std::array{Link::all, Link::all, Link::commands, Link::wakeups}.at(
        static_cast<std::size_t>(dice.below(4)));
}

template <void (Proxy::*Action)(Link)>
void lose(Stage& stage, Dice& dice) {
    disturb(stage, dice, any_link(dice), [](Proxy& proxy, Link link) { (proxy.*Action)(link); });
}

template <void (Proxy::*Action)(std::chrono::milliseconds, Link)>
void delay(Stage& stage, Dice& dice) {
    const std::chrono::milliseconds by{20 + dice.below(1500)};
    disturb(stage, dice, any_link(dice),
            [by](Proxy& proxy, Link link) { (proxy.*Action)(by, link); });
}

void cut_connections(Stage& stage, Dice& dice) {
    Seat& seat = pick(stage, dice);
    for (int cuts = 1 + dice.below(5); cuts > 0; --cuts) {
        const Link link = any_link(dice);
        for (Proxy& proxy : seat.front().proxies()) {
            proxy.cut(link);
        }
        sleep_for(dice.between(0ms, 100ms));
    }
}

constexpr auto client_table = std::to_array<Fault>({
    {"kill-client", kill_client},
    {"stop-client", stop_client},
    {"drop-replies", lose<&Proxy::drop_replies>},
    {"swallow-traffic", lose<&Proxy::swallow>},
    {"refuse-connections", lose<&Proxy::refuse>},
    {"delay-replies", delay<&Proxy::delay_replies>},
    {"delay-requests", delay<&Proxy::delay_requests>},
    {"cut-connections", cut_connections},
});

} // namespace

std::span<const Fault> client_faults() {
    return client_table;
}

} // namespace latchkey::torture
