#pragma once

#include <latchkey/duration.hpp>
#include <latchkey/observer.hpp>

#include <chrono>
#include <optional>
#include <string>

namespace latchkey {

/// For `rediss://`. In a URL's query they are `tls_ca`, `tls_cert`, `tls_key`, `tls_server_name`
/// and `tls_verify`. Files are PEM, and are read when the client is made.
struct TlsOptions {
    /// The authorities to trust, in place of the system's.
    std::string ca_file{};

    /// A client certificate and its key. With no `key_file`, the key is in `cert_file`.
    std::string cert_file{};
    std::string key_file{};

    /// Sent as SNI, and what the certificate must name. Unset, it is the host that is connected to.
    std::string server_name{};

    /// False lets anyone on the path read the password and forge grants.
    bool verify = true;
};

/// What the URL states wins over these. Its query takes each but `observer` by name, and
/// `db`: `redis://host/?request_timeout=2s&prefix=billing`.
struct ClientOptions {
    /// There is no default, because hosts that each fell back to their own server would each get
    /// the lock. `valkey` may stand for `redis`, and `rediss` means TLS.
    ///
    ///     redis://[[user:]password@]host[:port][/db]      one server, or any node of a cluster
    ///     redis+sentinel://[[user:]password@]host[:port],host[:port]/service[/db]
    ///     unix:///path
    std::string url{};

    std::string user{};
    std::string password{};
    int database = 0;

    /// For the Sentinels themselves, which by default get no credentials.
    std::string sentinel_user{};
    std::string sentinel_password{};

    TlsOptions tls{};

    /// Starts every key and channel. Clients with different prefixes share nothing.
    std::string prefix = "latchkey";

    /// Stored beside the host and pid of all that this client holds or waits for, to tell an
    /// operator what it is: "billing-worker v42". At most `limits::max_label_size` bytes.
    std::string label{};

    /// How long the first connection may take. Later ones are tried for as long as anyone waits.
    Duration connect_timeout = std::chrono::seconds{4};

    /// Calls that are not waits throw `Unavailable` after this long.
    Duration request_timeout = std::chrono::seconds{5};

    /// A connection that has been silent for this long is checked, and replaced if it is dead.
    Duration health_check_interval = std::chrono::seconds{10};

    /// How many replicas must have a grant, renewal, count or verdict before it counts. Unset, all
    /// that keep up, and at least a majority. With fewer than all, a failover can give a held lock
    /// to a second holder. A number stops all work while fewer are there.
    std::optional<int> replicas{};

    /// A restart loses locks, so no grant is taken from a server younger than this, nor for a whole
    /// lease if this client knew the one before it. Holders that can reach the server learn of a
    /// restart within the default. Set it to your longest lease to cover those that cannot, or to
    /// zero to waive both waits.
    Duration min_uptime = std::chrono::seconds{2};

    /// True accepts a server that evicts keys when it is full, and may so drop a held lock.
    bool allow_eviction = false;

    /// For logs and metrics. Unset, it costs nothing.
    Observer observer{};
};

} // namespace latchkey
