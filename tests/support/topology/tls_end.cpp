#include "support/topology/tls_end.hpp"

#include <openssl/ssl.h>

#include <array>

namespace latchkey::test {
namespace {

template <class Source>
std::string drain(int (*read)(Source*, void*, std::size_t, std::size_t*), Source* source) {
    std::string all;
    std::array<char, 16384> buffer{};
    for (std::size_t size = 0; read(source, buffer.data(), buffer.size(), &size) == 1;) {
        all.append(buffer.data(), size);
    }
    return all;
}

} // namespace

TlsIdentity load_identity(const Certificates& certificates) {
    TlsIdentity context{SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
    SSL_CTX_use_certificate_chain_file(context.get(), certificates.server_cert().c_str());
    SSL_CTX_use_PrivateKey_file(context.get(), certificates.server_key().c_str(), SSL_FILETYPE_PEM);
    return context;
}

TlsEnd::TlsEnd(const TlsIdentity& identity) : session_{SSL_new(identity.get()), SSL_free} {
    SSL_set_bio(session_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_accept_state(session_.get());
}

std::string TlsEnd::decrypt(const std::string& received) {
    BIO_write(SSL_get_rbio(session_.get()), received.data(), static_cast<int>(received.size()));
    return drain(SSL_read_ex, session_.get());
}

std::string TlsEnd::encrypt(const std::string& text) {
    if (!text.empty()) {
        SSL_write(session_.get(), text.data(), static_cast<int>(text.size()));
    }
    return drain(BIO_read_ex, SSL_get_wbio(session_.get()));
}

} // namespace latchkey::test
