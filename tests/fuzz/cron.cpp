#include "fuzz.hpp"

#include <latchkey/cron.hpp>

#include <array>

void latchkey::fuzz::test_cron(std::string_view input) {
    using namespace std::chrono;
    const auto expression = take_line(input);

    // The rest picks a zone, and a moment up to the year 2106.
    constexpr std::array zones{"UTC", "Europe/Zurich", "America/Sao_Paulo", "Australia/Lord_Howe",
                               "Pacific/Apia"};
    const std::size_t pick = std::hash<std::string_view>{}(input);
    const char* const zone = zones.at(pick % zones.size());
    const sys_seconds start{seconds{pick >> 32U}};

    const auto cron = attempt([&] { return Cron{expression, zone}; }).value;
    if (!cron) {
        return;
    }
    const Cron again{cron->expression(), cron->zone()};
    require(again.expression() == cron->expression(), "an expression reads back", expression);

    const auto tick = cron->next(start);
    require(again.next(start) == tick, "it means the same when it is read back", expression);
    if (tick) {
        require(*tick > start, "the next tick is later", expression);
        require(cron->next(*tick - 1s) == tick && cron->next(start + (*tick - start) / 2) == tick,
                "no tick is passed over", expression);
    }
}
