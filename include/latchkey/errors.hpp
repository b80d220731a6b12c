#pragma once

#include <stdexcept>

namespace latchkey {

/// The base of every failure but a bad argument, which is `std::invalid_argument`. Busy and timed
/// out are not failures: they are return values. A message names the object, the server and the
/// remedy, and never a password.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The server did not answer in time. A call that changes something may or may not have done so.
class Unavailable : public Error {
public:
    using Error::Error;
};

/// The caller's stop token ended a wait.
class Stopped : public Error {
public:
    using Error::Error;
};

/// A lease ended before its holder was done, so someone else may have held it since.
class LeaseLost : public Error {
public:
    using Error::Error;
};

/// A barrier or latch will not open. The message gives the cause.
class Broken : public Error {
public:
    using Error::Error;
};

/// The server refused this client or is unsafe, or the object is missing or was declared otherwise.
class Misconfigured : public Error {
public:
    using Error::Error;
};

/// The calling thread unlocked what it does not hold, or would have waited for itself.
class Misuse : public Error {
public:
    using Error::Error;
};

} // namespace latchkey
