#pragma once

/// Scripts depend on these. Most are those of sysexits(3) and the shell.
namespace latchkey::cli::exit_status {

inline constexpr int success = 0;
inline constexpr int busy = 1;
inline constexpr int usage = 64;
inline constexpr int unavailable = 69;
inline constexpr int local_failure = 70;
inline constexpr int lease_lost = 75;
inline constexpr int broken = 76;
inline constexpr int misconfigured = 78;
inline constexpr int not_runnable = 126;
inline constexpr int not_found = 127;

} // namespace latchkey::cli::exit_status
