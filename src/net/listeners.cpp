#include "net/listeners.hpp"

#include <fmt/core.h>
#include <netinet/tcp.h>
#include <sys/stat.h>

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/udp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/steady_timer.hpp>
#include <filesystem>
#include <list>

#include "base/log.hpp"
#include "net/send_queues.hpp"
#include "session/datagram.hpp"

namespace memlease {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Acceptor = asio::basic_socket_acceptor<asio::generic::stream_protocol>;

// How many connections or datagrams one socket may bring before the loop moves on.
constexpr int kPerTurn = 64;

// Accepted sockets inherit these.
void tune_tcp(int socket) {
  const int on = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  SendQueues::shorten(socket);
  setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
}

bool machine_lacks_address(const error_code& error) {
  return error == boost::system::errc::address_not_available ||
         error == boost::system::errc::address_family_not_supported;
}

}  // namespace

class Listeners::Impl {
 public:
  Impl(asio::io_context& loop, const ServerOptions& options, const TlsContext* tls,
       SessionContext& sessions, std::function<bool()> admit,
       std::function<void(Accepted)> hand_over)
      : loop_(loop),
        options_(options),
        tls_(tls),
        sessions_(sessions),
        stats_(sessions.executor.stats()),
        admit_(std::move(admit)),
        hand_over_(std::move(hand_over)) {
    stats_["accepting_conns"].set(1);
    if (!options.unix_socket.empty()) {
      bind_unix();
      return;
    }
    for (const Endpoint& endpoint : options.endpoints) {
      bind_each_address(endpoint, options.tcp_port, &Impl::bind_tcp);
      bind_each_address(endpoint, options.udp_port, &Impl::bind_udp);
    }
  }

  ~Impl() {
    if (!unix_path_.empty()) unlink(unix_path_.c_str());
  }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  std::vector<Bound> bound;

 private:
  struct Listener {
    Acceptor acceptor;
    asio::steady_timer pause;
    Endpoint endpoint;
  };
  struct UdpSocket {
    asio::ip::udp::socket socket;
    Protocol protocol;
  };
  using Bind = void (Impl::*)(const Endpoint&, const asio::ip::address&, std::uint16_t);
  // One that is named twice is bound once. With other terms it is another, which finds it in use.
  using Place =
      std::tuple<asio::ip::address, std::uint16_t, Bind, Endpoint::Tls, std::optional<Protocol>>;

  void bind_each_address(const Endpoint& endpoint, int default_port, Bind bind) {
    if (default_port == ServerOptions::kNoPort) return;
    const auto port =
        static_cast<std::uint16_t>(endpoint.address.port.value_or(std::max(default_port, 0)));
    const std::string& host = endpoint.address.host;
    error_code error;
    const auto addresses = asio::ip::tcp::resolver(loop_).resolve(
        host == "*" ? "" : host, "0", asio::ip::resolver_base::passive, error);
    bool listens = false;
    for (const auto& entry : addresses) {
      const asio::ip::address address = entry.endpoint().address();
      const Place place{address, port, bind, endpoint.tls, endpoint.protocol};
      try {
        if (std::ranges::find(places_, place) == places_.end()) {
          (this->*bind)(endpoint, address, port);
          places_.push_back(place);
        }
        listens = true;
      } catch (const boost::system::system_error& failure) {
        error = failure.code();
        if (!machine_lacks_address(error)) break;
      }
    }
    const bool excused = machine_lacks_address(error) && (endpoint.optional || listens);
    if (error && !excused) {
      throw std::runtime_error(
          fmt::format("cannot listen on {} port {}: {}", host, port, error.message()));
    }
  }

  void bind_tcp(const Endpoint& endpoint, const asio::ip::address& address, std::uint16_t port) {
    const Acceptor::endpoint_type place = asio::ip::tcp::endpoint(address, port);
    Acceptor acceptor(loop_, place.protocol());
    acceptor.set_option(asio::socket_base::reuse_address(true));
    if (address.is_v6()) acceptor.set_option(asio::ip::v6_only(true));
    tune_tcp(acceptor.native_handle());
    acceptor.bind(place);
    listen(std::move(acceptor), endpoint);
  }

  void bind_unix() {
    const std::string& path = options_.unix_socket;
    try {
      const asio::local::stream_protocol::endpoint place(path);
      // A socket that nobody answers on is left over from an earlier run.
      error_code refusal;
      std::ignore = asio::local::stream_protocol::socket(loop_).connect(place, refusal);
      if (refusal == asio::error::connection_refused && std::filesystem::is_socket(path))
        unlink(path.c_str());

      Acceptor acceptor(loop_, Acceptor::endpoint_type(place).protocol());
      acceptor.bind(place);
      unix_path_ = std::filesystem::absolute(path);
      check_call(chmod(path.c_str(), options_.unix_mode), "cannot set the mode of " + path);
      listen(std::move(acceptor), {.tls = Endpoint::Tls::kOff});
    } catch (const boost::system::system_error& failure) {
      throw std::runtime_error(
          fmt::format("cannot listen on {}: {}", path, failure.code().message()));
    }
  }

  void listen(Acceptor acceptor, const Endpoint& endpoint) {
    acceptor.listen(options_.backlog);
    acceptor.non_blocking(true);
    bound.push_back({acceptor.native_handle(), false});
    await_connections(listeners_.emplace_back(
        Listener{std::move(acceptor), asio::steady_timer(loop_), endpoint}));
  }

  void await_connections(Listener& listener) {
    listener.acceptor.async_wait(Acceptor::wait_read, [this, &listener](const error_code& error) {
      if (!error) accept_some(listener);
    });
  }

  void accept_some(Listener& listener) {
    for (int i = 0; i < kPerTurn; ++i) {
      Descriptor socket(accept4(listener.acceptor.native_handle(), nullptr, nullptr,
                                SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (!socket.valid() &&
          (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)) {
        return pause(listener);
      }
      stats_["accepting_conns"].set(1);
      if (!socket.valid()) break;
      welcome(std::move(socket), listener.endpoint);
    }
    await_connections(listener);
  }

  // The socket stays readable, so waiting for that would spin.
  void pause(Listener& listener) {
    if (stats_["accepting_conns"].get() == 1) {
      log::verbose("not accepting connections for now: out of descriptors or memory");
      stats_["listen_disabled_num"].add();
      stats_["accepting_conns"].set(0);
    }
    listener.pause.expires_after(std::chrono::milliseconds(20));
    listener.pause.async_wait([this, &listener](const error_code& error) {
      if (!error) accept_some(listener);
    });
  }

  void welcome(Descriptor socket, const Endpoint& endpoint) {
    const bool secure = tls_ != nullptr && endpoint.tls != Endpoint::Tls::kOff;
    std::optional<TlsOptions::Verify> verify;
    if (endpoint.tls == Endpoint::Tls::kClientCertificate) verify = TlsOptions::kRequire;
    if (endpoint.tls == Endpoint::Tls::kNoClientCertificate) verify = TlsOptions::kNone;
    std::unique_ptr<Stream> stream = secure ? tls_->wrap(std::move(socket), verify)
                                            : std::make_unique<Stream>(std::move(socket));
    if (!stream) return;
    if (admit_())
      return hand_over_({std::move(stream), endpoint.protocol.value_or(options_.protocol), secure});

    constexpr std::string_view kRefusal = "ERROR Too many open connections\r\n";
    stats_["rejected_connections"].add();
    send(stream->descriptor(), kRefusal.data(), kRefusal.size(), MSG_NOSIGNAL);
  }

  void bind_udp(const Endpoint& endpoint, const asio::ip::address& address, std::uint16_t port) {
    const asio::ip::udp::endpoint place(address, port);
    asio::ip::udp::socket socket(loop_, place.protocol());
    if (address.is_v6()) socket.set_option(asio::ip::v6_only(true));
    socket.set_option(asio::socket_base::send_buffer_size(4 << 20));
    socket.bind(place);
    socket.non_blocking(true);
    bound.push_back({socket.native_handle(), true});
    datagram_.resize(UINT16_MAX);
    await_datagrams(udp_sockets_.emplace_back(
        UdpSocket{std::move(socket), endpoint.protocol.value_or(options_.protocol)}));
  }

  void await_datagrams(UdpSocket& udp) {
    udp.socket.async_wait(asio::socket_base::wait_read, [this, &udp](const error_code& error) {
      if (error) return;
      for (int i = 0; i < kPerTurn && answer_one(udp); ++i) {
      }
      await_datagrams(udp);
    });
  }

  bool answer_one(UdpSocket& udp) {
    asio::ip::udp::endpoint sender;
    error_code error;
    const std::size_t size = udp.socket.receive_from(asio::buffer(datagram_), sender, 0, error);
    if (error) return false;
    stats_["bytes_read"].add(size);
    for (const std::string& reply :
         answer_datagram(sessions_, udp.protocol, {datagram_.data(), size})) {
      stats_["bytes_written"].add(udp.socket.send_to(asio::buffer(reply), sender, 0, error));
    }
    return true;
  }

  asio::io_context& loop_;
  const ServerOptions& options_;
  const TlsContext* tls_;
  SessionContext& sessions_;
  ThreadStats& stats_;
  std::function<bool()> admit_;
  std::function<void(Accepted)> hand_over_;
  std::vector<Place> places_;
  std::list<Listener> listeners_;
  std::list<UdpSocket> udp_sockets_;
  std::string unix_path_;
  std::vector<char> datagram_;
};

Listeners::Listeners(asio::io_context& loop, const ServerOptions& options, const TlsContext* tls,
                     SessionContext& sessions, std::function<bool()> admit,
                     std::function<void(Accepted)> hand_over)
    : impl_(std::make_unique<Impl>(loop, options, tls, sessions, std::move(admit),
                                   std::move(hand_over))) {}

Listeners::~Listeners() = default;

const std::vector<Listeners::Bound>& Listeners::bound() const { return impl_->bound; }

}  // namespace memlease
