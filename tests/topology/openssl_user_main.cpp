// Usage: openssl_user URL. Sets up OpenSSL for its own use, and then takes a lock that it releases
// only after `main`.

#include <latchkey/latchkey.hpp>

#include <openssl/ssl.h>

#include <chrono>

namespace {
latchkey::Lease lease;
} // namespace

int main(int /*argc*/, char** argv) {
    SSL_CTX_free(SSL_CTX_new(TLS_client_method()));
    lease = latchkey::Client{argv[1]}.mutex("orders", {.lease = std::chrono::hours{1}}).acquire();
}
