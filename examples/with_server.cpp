// Runs a program with LATCHKEY_URL set to a private server, which ends with the program.

#include "private_server.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
    if (argc < 2) {
        std::fputs("usage: with_server PROGRAM [ARGUMENT...]\n", stderr);
        return 64;
    }
    return with_private_server([&](const std::string& url, int) {
        // NOLINTNEXTLINE(concurrency-mt-unsafe): a forked child has one thread
        setenv("LATCHKEY_URL", url.c_str(), 1);
        execvp(argv[1], &argv[1]);
        std::perror(argv[1]);
        return 127;
    });
}
