#include "redis/tls.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace latchkey::redis {
namespace {

/// OpenSSL would free its state at exit, while we still send releases. The first to use it decides
/// that, so this runs before the program's own static objects are made.
[[gnu::constructor(101)]] void keep_openssl_through_exit() {
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
}

std::string take_error() {
    const unsigned long code = ERR_get_error();
    ERR_clear_error();
    if (ERR_SYSTEM_ERROR(code)) {
        return std::generic_category().message(ERR_GET_REASON(code));
    }
    const char* const reason = ERR_reason_error_string(code);
    return reason == nullptr ? "the connection was closed" : reason;
}

void require(int result, std::string_view what, const std::string& file,
             std::string_view remedy = "") {
    if (result != 1) {
        throw std::invalid_argument{fmt::format("cannot use {} as the TLS {}: {}{}", quote(file),
                                                what, take_error(), remedy)};
    }
}

/// OpenSSL between two buffers. Asio's own TLS stream continues its operations outside the loop's
/// lock, and cannot write from the caller's thread.
class TlsStream final : public Stream,
                        public std::enable_shared_from_this<TlsStream>,
                        private Stream::Listener {
public:
    TlsStream(Loop& loop, const Endpoint& endpoint, SSL_CTX* context, const std::string& name,
              Stream::Listener& listener)
        : ssl_{SSL_new(context), SSL_free}, listener_{&listener} {
        if (!ssl_) {
            throw std::bad_alloc{};
        }
        SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
        SSL_set_connect_state(ssl_.get());
        // SNI is for names only.
        if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl_.get()), name.c_str()) != 1) {
            SSL_set1_host(ssl_.get(), name.c_str());
            std::string sni = name;
            SSL_ctrl(ssl_.get(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
                     sni.data());
        }
        socket_ = open_socket(loop, endpoint, *this);
    }

    // A failed write is left for the next read, or the want of one, to report.
    void write(std::string_view bytes, Pace pace) override {
        std::size_t written = 0;
        SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &written);
        send_output(pace);
    }

    void close() override {
        listener_ = nullptr;
        socket_->close();
    }

private:
    void on_open() override { on_bytes({}); }

    void on_bytes(std::string_view bytes) override {
        const auto self = shared_from_this();
        ERR_clear_error();
        BIO_write(SSL_get_rbio(ssl_.get()), bytes.data(), static_cast<int>(bytes.size()));
        if (!open_ && succeeded(SSL_do_handshake(ssl_.get()))) {
            open_ = true;
            listener_->on_open();
        }
        std::array<char, 16384> plain; // NOLINT(*-member-init)
        std::size_t size = 0;
        while (open_ && listener_ != nullptr &&
               succeeded(SSL_read_ex(ssl_.get(), plain.data(), plain.size(), &size))) {
            listener_->on_bytes({plain.data(), size});
        }
    }

    void on_closed(const Failure& failure) override {
        const auto self = shared_from_this();
        std::exchange(listener_, nullptr)->on_closed(failure);
    }

    bool succeeded(int result) {
        const int error = SSL_get_error(ssl_.get(), result);
        send_output();
        if (error != SSL_ERROR_NONE && error != SSL_ERROR_WANT_READ) {
            socket_->close();
            on_closed(explain());
        }
        return error == SSL_ERROR_NONE;
    }

    [[nodiscard]] Failure explain() const {
        const long verdict = SSL_get_verify_result(ssl_.get());
        const bool alerted = ERR_GET_REASON(ERR_peek_error()) >= SSL_AD_REASON_OFFSET;
        const std::string reason = take_error();
        if (verdict != X509_V_OK && SSL_get_verify_mode(ssl_.get()) != SSL_VERIFY_NONE) {
            return refusal(
                fmt::format("its TLS certificate is not accepted ({}); give the authority "
                            "as tls_ca, or the name on it as tls_server_name",
                            X509_verify_cert_error_string(verdict)));
        }
        if (alerted) {
            const bool has_certificate = SSL_get_certificate(ssl_.get()) != nullptr;
            return refusal(fmt::format(
                "it refused our TLS handshake ({}); {}", reason,
                has_certificate
                    ? "check that it trusts the authority of our tls_cert"
                    : "if it wants a client certificate, give one as tls_cert and tls_key"));
        }
        return unreachable("TLS: " + reason);
    }

    void send_output(Pace pace = Pace::at_once) {
        BIO* const output = SSL_get_wbio(ssl_.get());
        char* data = nullptr;
        const long size = BIO_ctrl(output, BIO_CTRL_INFO, 0, static_cast<void*>(&data));
        if (size > 0) {
            socket_->write({data, static_cast<std::size_t>(size)}, pace);
            BIO_ctrl(output, BIO_CTRL_RESET, 0, nullptr);
        }
    }

    std::unique_ptr<SSL, void (*)(SSL*)> ssl_;
    Stream::Listener* listener_;
    std::shared_ptr<Stream> socket_;
    bool open_ = false;
};

} // namespace

Tls::Tls(TlsOptions options) : options_{std::move(options)} {
    context_ = {SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
    SSL_CTX* const context = context_.get();
    if (context == nullptr) {
        throw std::bad_alloc{};
    }
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, options_.verify ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, nullptr);
    // Otherwise an encrypted key would make a library prompt on the terminal.
    SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
    if (options_.ca_file.empty()) {
        SSL_CTX_set_default_verify_paths(context);
    } else {
        require(SSL_CTX_load_verify_locations(context, options_.ca_file.c_str(), nullptr),
                "authority", options_.ca_file);
    }
    if (options_.cert_file.empty() && !options_.key_file.empty()) {
        throw std::invalid_argument{"a TLS key is given, but no certificate for it"};
    }
    if (!options_.cert_file.empty()) {
        const auto& key = options_.key_file.empty() ? options_.cert_file : options_.key_file;
        require(SSL_CTX_use_certificate_chain_file(context, options_.cert_file.c_str()),
                "certificate", options_.cert_file);
        require(SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM), "key", key,
                "; give the certificate's own key, in PEM and with no passphrase");
        require(SSL_CTX_check_private_key(context), "key of that certificate", key);
    }
}

std::shared_ptr<Stream> Tls::open(Loop& loop, const Endpoint& endpoint,
                                  Stream::Listener& listener) const {
    const auto& name = options_.server_name.empty() ? endpoint.host : options_.server_name;
    return std::make_shared<TlsStream>(loop, endpoint, context_.get(), name, listener);
}

} // namespace latchkey::redis
