#pragma once

#include <array>
#include <string_view>

/// What the help and the manual page both say of the program as a whole.
namespace latchkey::cli::reference {

struct Term {
    std::string_view name;
    std::string_view meaning;
};

inline constexpr std::string_view purpose =
    "Locks, semaphores, latches, barriers and elections for programs on many\n"
    "machines, over Redis or Valkey";

inline constexpr auto usages = std::to_array<std::string_view>(
    {"latchkey COMMAND [OPTIONS]", "latchkey COMMAND --help", "latchkey --version"});

inline constexpr std::string_view inputs =
    R"(The server is --url or $LATCHKEY_URL: redis://[[user:]password@]host[:port][/db]
(rediss:// for TLS), redis+sentinel://host:port,host:port/service or
unix:///path. Durations are like 500ms, 10s, 1m30s or 2h; a bare number is
seconds.)";

inline constexpr std::string_view examples = R"(export LATCHKEY_URL=redis://127.0.0.1:6379
latchkey lock deploy -w 30s -- ./deploy.sh
latchkey semaphore run encoders --permits 4 -- ffmpeg -i in.mov out.mp4
latchkey latch wait import --count 3
latchkey barrier wait step --parties 3)";

inline constexpr std::string_view usual_status = "the command's own, or 128 + signal, if it ran";

inline constexpr auto statuses = std::to_array<Term>({
    {"1", "busy or timed out, and it did not run; -E sets another"},
    {"64", "bad usage or input"},
    {"69", "server unreachable"},
    {"70", "a failure on this machine, such as a full disk"},
    {"75", "lease lost while the command ran"},
    {"76", "barrier or latch broken"},
    {"78", "server refused us or is unsafe, or the object is missing or differs"},
    {"126, 127", "command not runnable, not found"},
});

inline constexpr auto variables = std::to_array<Term>({
    {"LATCHKEY_URL", "The server. Give a password here, as other users can read a command line."},
    {"LATCHKEY_LABEL", "The default for --label."},
    {"LATCHKEY_TLS_CA, LATCHKEY_TLS_CERT, LATCHKEY_TLS_KEY, LATCHKEY_TLS_SERVER_NAME",
     "The defaults for --cacert, --cert, --key and --sni."},
    {"LATCHKEY_TOKEN", "Set for the command that is run: its fencing token."},
    {"LATCHKEY_HELD", "Set for the command of a lock, so that a nested lock re-enters."},
    {"NO_COLOR", "If set and not empty, output on a terminal is not styled."},
});

} // namespace latchkey::cli::reference
