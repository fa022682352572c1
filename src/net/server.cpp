#include "net/server.hpp"

#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <deque>

#include "base/cores.hpp"
#include "engine/maintenance.hpp"
#include "net/listeners.hpp"
#include "packing/packer_thread.hpp"
#include "tiers/peer_link.hpp"

namespace memlease {

namespace asio = boost::asio;
using boost::system::error_code;

class Server::Impl {
 public:
  Impl(Cache& cache, const ServerOptions& options, Host& host, const TlsContext* tls)
      : executor(cache, cache.background_thread()),
        cache_(cache),
        options_(options),
        sessions_{executor, host} {
    signals_.add(SIGHUP);
    executor.stats()["max_connections"].set(options.max_connections);
    host.list_connections = [this] { return list_connections(); };
    host.shut_down = [this] { loop_.stop(); };
    listeners_.emplace(
        loop_, options, tls, sessions_, [this] { return admit(); },
        [this](Accepted accepted) {
          workers_[next_worker_++ % workers_.size()].adopt(std::move(accepted));
        });
    if (const std::optional<HostAndPort>& peer = options.warm_from) {
      cache.tiers.add(cache.warm_peer);
      peer_.emplace(loop_, cache.warm_peer, executor, cache.clock,
                    PeerLink::Options{peer->host, peer->port.value_or(11211), options.warm_for,
                                      cache.options.max_item_size});
      host.stop_warm_up = [&cache] { cache.warm_peer.end("a client stopped it"); };
    }
  }

  std::vector<Address> addresses() const {
    std::vector<Address> all;
    for (const auto& [descriptor, is_udp] : listeners_->bound()) {
      all.push_back({SocketName::local(descriptor), is_udp});
    }
    return all;
  }

  void run(const std::function<void()>& ready, const std::function<void()>& reload) {
    for (std::size_t thread = 0; thread < cache_.options.threads; ++thread) {
      workers_.emplace_back(cache_, thread, sessions_.host,
                            Worker::Options{options_.idle_timeout, options_.times_service,
                                            cache_.options.threads > usable_cores()},
                            open_connections_);
    }
    std::optional<PackerThread> packer;
    if (cache_.options.compress) {
      packer.emplace(cache_.store, cache_.packing,
                     Packer::Options{cache_.packer_thread(), cache_.options.may_evict},
                     cache_.clock, std::min(cache_.options.threads, usable_cores()));
    }
    await_signal(reload);
    maintain();
    ready();
    loop_.run();

    // One worker may call on another, so all stop before any is destroyed.
    for (Worker& worker : workers_) worker.stop();
    listeners_.reset();
    workers_.clear();
    peer_.reset();
  }

  Executor executor;

 private:
  bool admit() {
    if (open_connections_ >= options_.max_connections) return false;
    ++open_connections_;
    executor.stats()["curr_connections"].add();
    executor.stats()["total_connections"].add();
    return true;
  }

  void await_signal(const std::function<void()>& reload) {
    signals_.async_wait([this, &reload](const error_code& error, int signal) {
      if (error || signal != SIGHUP) return loop_.stop();
      reload();
      await_signal(reload);
    });
  }

  void maintain() {
    maintenance_timer_.expires_after(maintenance_.step());
    maintenance_timer_.async_wait([this](const error_code& error) {
      if (!error) maintain();
    });
  }

  Report list_connections() const {
    Report report;
    for (const auto& [descriptor, is_udp] : listeners_->bound()) {
      report.emplace_back(fmt::format("{}:addr", descriptor),
                          Address{SocketName::local(descriptor), is_udp}.text());
      report.emplace_back(fmt::format("{}:state", descriptor),
                          is_udp ? "conn_read" : "conn_listening");
    }
    for (const Worker& worker : workers_) worker.list_connections(report, cache_.clock.now());
    return report;
  }

  Cache& cache_;
  const ServerOptions& options_;
  SessionContext sessions_;
  asio::io_context loop_;
  asio::signal_set signals_{loop_, SIGTERM, SIGINT, SIGUSR1};
  Maintenance maintenance_{executor};
  asio::steady_timer maintenance_timer_{loop_};
  std::optional<Listeners> listeners_;
  std::optional<PeerLink> peer_;
  std::atomic<std::size_t> open_connections_ = 0;
  std::deque<Worker> workers_;
  std::size_t next_worker_ = 0;
};

Server::Server(Cache& cache, const ServerOptions& options, Host& host, const TlsContext* tls)
    : impl_(std::make_unique<Impl>(cache, options, host, tls)) {}

Server::~Server() = default;

std::vector<Server::Address> Server::addresses() const { return impl_->addresses(); }
Executor& Server::background_executor() { return impl_->executor; }
void Server::run(const std::function<void()>& ready, const std::function<void()>& reload) {
  impl_->run(ready, reload);
}

}  // namespace memlease
