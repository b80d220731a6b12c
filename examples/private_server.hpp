#pragma once

#include "process.hpp"

#include <latchkey/testing/server.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <functional>
#include <string>
#include <system_error>

/// Runs `body` in a process of its own while a private server is up, and gives its exit status.
/// That process is forked before the server's thread exists, so `body` is free to fork again:
/// ThreadSanitizer cannot follow new threads in the child of a process that had several.
inline int with_private_server(const std::function<int(const std::string& url, int port)>& body) {
    struct {
        std::array<char, 512> url{};
        int port = 0;
    } address;
    std::array<int, 2> pipe{};
    if (pipe2(pipe.data(), O_CLOEXEC) != 0) {
        throw std::system_error{errno, std::generic_category(), "pipe"};
    }
    Process process{[&] {
        const bool told = read(pipe[0], &address, sizeof address) > 0;
        return told ? body(address.url.data(), address.port) : Process::crashed;
    }};

    const latchkey::testing::Server server;
    server.url().copy(address.url.data(), address.url.size() - 1);
    address.port = server.port();
    const bool told = write(pipe[1], &address, sizeof address) > 0;
    close(pipe[0]);
    close(pipe[1]);
    return told ? process.join() : Process::crashed;
}
