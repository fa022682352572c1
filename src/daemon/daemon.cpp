#include "daemon/daemon.hpp"

#include <fmt/format.h>

#include <csignal>
#include <fstream>

#include "base/log.hpp"
#include "daemon/cyrus_sasl.hpp"
#include "daemon/memory_fit.hpp"
#include "daemon/metrics_page.hpp"
#include "daemon/password_file.hpp"
#include "daemon/process.hpp"
#include "daemon/snapshot_file.hpp"
#include "metrics/http_server.hpp"
#include "net/server.hpp"

namespace memlease {
namespace {

// The certificates and logins. They are first read before root is given up.
class Credentials {
 public:
  explicit Credentials(const Options& options) {
    if (options.tls_enabled) tls_.emplace(options.tls);
    if (!options.auth_file.empty()) passwords_.emplace(options.auth_file);
    if (options.sasl) sasl_.emplace();
  }

  const TlsContext* tls() const { return tls_ ? &*tls_ : nullptr; }
  const Authenticator* authenticator() const {
    if (passwords_) return &*passwords_;
    return sasl_ ? &*sasl_ : nullptr;
  }

  // These return what went wrong, and then leave the old ones in use.
  std::optional<std::string> reload_certificates(Cache& cache) {
    if (!tls_) return "TLS is not enabled";
    return attempt("certificates", [&] {
      tls_->reload();
      cache.certificate_loaded = cache.clock.now();
    });
  }
  void reload_all(Cache& cache) {
    reload_certificates(cache);
    if (passwords_) attempt("logins", [&] { passwords_->reload(); });
  }

 private:
  static std::optional<std::string> attempt(std::string_view what,
                                            const std::function<void()>& reload) {
    try {
      reload();
      log::info("reloaded the {}", what);
      return std::nullopt;
    } catch (const std::runtime_error& error) {
      log::error("keeping the old {}: {}", what, error.what());
      return error.what();
    }
  }

  std::optional<TlsContext> tls_;
  std::optional<PasswordFile> passwords_;
  std::optional<CyrusSasl> sasl_;
};

void log_start(const Options& options, const std::vector<Server::Address>& addresses) {
  std::vector<std::string> names;
  names.reserve(addresses.size());
  for (const Server::Address& address : addresses) names.push_back(address.text());
  log::info("memleased {} is listening on {}, with {} MB and {} threads{}", MEMLEASE_VERSION,
            names.empty() ? "nothing" : fmt::format("{}", fmt::join(names, " ")),
            options.cache.memory_limit >> 20, options.cache.threads,
            options.listens_by_default
                ? "; that is loopback only, so pass -l ADDRESS to serve other machines"
                : "");
  if (!options.ignored.empty())
    log::info("these flags have no effect here: {}", fmt::join(options.ignored, ", "));
  for (const std::string& notice : options.notices) log::warning("{}", notice);
  memory_fit::check_container(options);
}

// How test harnesses made for memcached learn of a port that was left to the system.
void write_port_file(const std::vector<Server::Address>& addresses) {
  const char* path = std::getenv("MEMCACHED_PORT_FILENAME");
  if (path == nullptr) return;
  const std::string draft = std::string(path) + ".lck";
  std::ofstream file(draft);
  for (const auto& [name, is_udp] : addresses) {
    if (name.port.empty()) continue;
    file << (is_udp ? "UDP" : "TCP") << (name.transport == "tcp6" ? " INET6: " : " INET: ")
         << name.port << '\n';
  }
  file.close();
  check_call(std::rename(draft.c_str(), path), fmt::format("cannot write {}", path));
}

}  // namespace

void run_daemon(const Options& options) {
  std::signal(SIGPIPE, SIG_IGN);
  process::occupy_standard_streams();
  memory_fit::keep_heap_small();
  memory_fit::spare_address_space();
  std::optional<process::Detachment> detachment;
  if (options.daemonize) detachment.emplace();
  const log::Background log_writer;
  log::set_verbosity(options.verbosity);

  Credentials credentials(options);
  process::set_limits(options);
  process::become_user(options.user);

  SystemClock clock;
  Cache cache(options.cache, clock);
  memory_fit::require_headroom(options);
  if (options.lock_memory) memory_fit::lock(cache.store);
  cache.prefix_stats.enable(options.detail_stats);
  cache.stat_features[StatInfo::kTls] = options.tls_enabled;
  cache.stat_features[StatInfo::kTlsSessionCache] =
      options.tls_enabled && options.tls.session_cache;
  cache.stat_features[StatInfo::kWarmUp] = options.server.warm_from.has_value();

  Host host{.authenticator = credentials.authenticator(),
            .settings = options.settings,
            .reload_certificates = [&] { return credentials.reload_certificates(cache); }};
  // All that can fail comes before the load, which uses the saved cache up.
  std::optional<SnapshotFile> snapshot;
  if (!options.memory_file.empty()) snapshot.emplace(options.memory_file);
  Server server(cache, options.server, host, credentials.tls());
  std::atomic<bool> serving = false;
  std::optional<metrics::HttpServer> metrics;
  if (!options.metrics.empty()) {
    metrics.emplace(options.metrics, [&] {
      if (!serving) throw std::runtime_error("still starting");
      return render_metrics(cache.stats(), cache.store.geometry().segment_size());
    });
  }
  const process::PidFile pid_file(options.pid_file);
  log_start(options, server.addresses());
  if (snapshot) snapshot->load(server.background_executor(), options.restore_within);

  const auto ready = [&] {
    serving = true;
    write_port_file(server.addresses());
    process::notify_service_manager("READY=1");
    if (detachment) detachment->finish(options.verbosity > 0);
  };
  server.run(ready, [&] { credentials.reload_all(cache); });

  process::notify_service_manager("STOPPING=1");
  metrics.reset();
  if (snapshot) snapshot->save(server.background_executor());
}

}  // namespace memlease
