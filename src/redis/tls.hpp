#pragma once

#include "redis/stream.hpp"

#include <latchkey/client_options.hpp>

#include <memory>

struct ssl_ctx_st;

namespace latchkey::redis {

/// Certificates and checks, loaded once for all of a client's connections.
class Tls {
public:
    /// Throws `std::invalid_argument` for a file that cannot be used.
    explicit Tls(TlsOptions options);

    [[nodiscard]] std::shared_ptr<Stream> open(Loop& loop, const Endpoint& endpoint,
                                               Stream::Listener& listener) const;

private:
    TlsOptions options_;
    std::shared_ptr<ssl_ctx_st> context_;
};

} // namespace latchkey::redis
