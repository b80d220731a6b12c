// Usage: phaser_party URL LEASE plain|hooked. Joins the phaser "steps", and says "joined". Then it
// arrives for each line of input, and says "arrived" or "lost". Its hook says "hook" and hangs.

#include <latchkey/latchkey.hpp>

#include <unistd.h>

#include <iostream>
#include <string>
#include <vector>

int main(int count, char** words) {
    const std::vector<std::string> arguments{words + 1, words + count};
    std::cout << std::unitbuf;
    latchkey::PhaserOptions options{.lease = latchkey::parse_duration(arguments.at(1))};
    if (arguments.at(2) == "hooked") {
        options.on_advance = [](const latchkey::Advance&) {
            std::cout << "hook\n";
            ::pause();
        };
    }
    const auto party = latchkey::Client{arguments.at(0)}.phaser("steps", options).join();
    std::cout << "joined\n";
    for (std::string line; std::getline(std::cin, line);) {
        try {
            party.arrive();
            std::cout << (options.on_advance ? "" : "arrived\n");
        } catch (const latchkey::LeaseLost&) {
            std::cout << "lost\n";
        }
    }
}
