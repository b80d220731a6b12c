#include "scenes/scenes.hpp"

#include <examples/private_server.hpp>

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <random>

namespace {

void play_all(const std::string& url) {
    std::random_device random;
    const std::string run = fmt::format("latchkey-demo/{:08x}{:08x}", random(), random());
    fmt::print("{}\n", demo::legend);
    int number = 0;
    for (const demo::Scene& scene : demo::scenes) {
        fmt::print("\n{}. {}\n\n", ++number, scene.title);
        scene.play({.url = url, .name = fmt::format("{}/{}", run, number)});
    }
    fmt::print("\nEvery check passed.\n");
}

void play_on_users_server(const std::string& url) {
    fmt::print("Using {}, from LATCHKEY_URL.\n", latchkey::Client{url}.address());
    latchkey::Client{url}.ping();
    play_all(url);
    fmt::print("The demo's objects expire from the server within {} s.\n", demo::linger.count());
}

int play_on_private_server(const std::string& url, int) {
    fmt::print("Using a private redis-server. Set LATCHKEY_URL to use your own.\n");
    play_all(url);
    return 0;
}

} // namespace

int main() {
    try {
        const char* url = std::getenv("LATCHKEY_URL"); // NOLINT(concurrency-mt-unsafe): one thread
        if (url == nullptr || *url == '\0') {
            return with_private_server(play_on_private_server) == 0 ? 0 : 1;
        }
        play_on_users_server(url);
        return 0;
    } catch (const std::exception& error) {
        std::fflush(stdout);
        fmt::print(stderr, "latchkey_demo: {}\n", error.what());
        return 1;
    }
}
