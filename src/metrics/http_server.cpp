#include "metrics/http_server.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_static_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include <charconv>
#include <chrono>
#include <deque>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <utility>

namespace memlease::metrics {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using Render = std::function<std::string()>;
using Response = http::response<http::string_body>;

struct Pages {
  Render metrics;
  Render faults;
};

constexpr std::size_t kMaxConnections = 32;
constexpr std::size_t kMaxRequestBytes = 8192;
constexpr std::chrono::seconds kConnectionLifetime{10};
constexpr std::chrono::milliseconds kAcceptRetryDelay{200};

tcp::endpoint parse_endpoint(const std::string& text) {
  const auto malformed = [&] {
    return std::runtime_error("the metrics address '" + text +
                              "' is not ADDRESS:PORT, such as 127.0.0.1:9150 or [::1]:9150");
  };
  const std::size_t colon = text.rfind(':');
  if (colon == std::string::npos) throw malformed();

  std::uint16_t port = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data() + colon + 1, end, port);
  if (parsed.ec != std::errc() || parsed.ptr != end) throw malformed();

  const std::string host = text.substr(0, colon);
  error_code error;
  asio::ip::address address;
  if (host == "localhost") {
    address = asio::ip::address_v4::loopback();
  } else if (host.starts_with('[') && host.ends_with(']')) {
    address = asio::ip::make_address_v6(host.substr(1, host.size() - 2), error);
  } else {
    address = asio::ip::make_address_v4(host, error);
  }
  if (error) throw malformed();
  return {address, port};
}

Response plain_text(http::status status, std::string body) {
  Response response(status, 11, std::move(body));
  response.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
  response.keep_alive(false);
  response.prepare_payload();
  return response;
}

Response get(std::string_view target, const Pages& pages) {
  const std::string_view path = target.substr(0, target.find('?'));
  if (path == "/healthz") {
    const std::string faults = pages.faults ? pages.faults() : "";
    if (faults.empty()) return plain_text(http::status::ok, "ok\n");
    return plain_text(http::status::service_unavailable, faults);
  }
  if (path != "/metrics") return plain_text(http::status::not_found, "try /metrics or /healthz\n");
  try {
    return plain_text(http::status::ok, pages.metrics());
  } catch (const std::exception& error) {
    return plain_text(http::status::internal_server_error, std::string(error.what()) + "\n");
  }
}

Response answer(const http::request<http::empty_body>& request, const Pages& pages) {
  if (request.method() != http::verb::get && request.method() != http::verb::head) {
    Response refusal = plain_text(http::status::method_not_allowed, "only GET and HEAD\n");
    refusal.set(http::field::allow, "GET, HEAD");
    return refusal;
  }
  Response response = get({request.target().data(), request.target().size()}, pages);
  if (request.method() == http::verb::head) response.body().clear();
  return response;
}

// One request and its reply. Its pending socket operation keeps it alive.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, const Pages& pages)
      : socket_(std::move(socket)), deadline_(socket_.get_executor()), pages_(pages) {}

  void start() {
    deadline_.expires_after(kConnectionLifetime);
    deadline_.async_wait([weak = weak_from_this()](error_code) {
      if (const auto self = weak.lock()) self->close();
    });
    parser_.header_limit(kMaxRequestBytes);
    http::async_read_header(
        socket_, buffer_, parser_, [self = shared_from_this()](error_code error, std::size_t) {
          self->reply(error ? plain_text(http::status::bad_request, error.message() + "\n")
                            : answer(self->parser_.get(), self->pages_));
        });
  }

  void close() { std::ignore = socket_.close(ignored_); }

 private:
  void reply(Response response) {
    response_ = std::move(response);
    http::async_write(socket_, response_, [self = shared_from_this()](error_code, std::size_t) {
      std::ignore = self->socket_.shutdown(tcp::socket::shutdown_send, self->ignored_);
      self->drain();
    });
  }

  // Closing with unread input would reset the connection, and the reply could be lost.
  void drain() {
    buffer_.clear();
    socket_.async_read_some(buffer_.prepare(kMaxRequestBytes),
                            [self = shared_from_this()](error_code error, std::size_t) {
                              if (!error) self->drain();
                            });
  }

  tcp::socket socket_;
  asio::steady_timer deadline_;
  const Pages& pages_;
  boost::beast::flat_static_buffer<kMaxRequestBytes> buffer_;
  http::request_parser<http::empty_body> parser_;
  Response response_;
  error_code ignored_;
};

}  // namespace

class HttpServer::Impl {
 public:
  Impl(const std::string& address_and_port, Pages pages) : pages_(std::move(pages)) {
    try {
      acceptor_ = tcp::acceptor(context_, parse_endpoint(address_and_port));
      port_ = acceptor_.local_endpoint().port();
    } catch (const boost::system::system_error& error) {
      throw std::runtime_error("cannot serve metrics on " + address_and_port + ": " +
                               error.code().message());
    }
    accept();
    thread_ = std::jthread([this] { context_.run(); });
  }

  ~Impl() { context_.stop(); }

  std::uint16_t port() const { return port_; }

 private:
  void accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (error) {  // Out of descriptors, most likely: accepting again at once would spin.
        retry_.expires_after(kAcceptRetryDelay);
        retry_.async_wait([this](error_code) { accept(); });
        return;
      }
      serve(std::move(socket));
      accept();
    });
  }

  void serve(tcp::socket socket) {
    std::erase_if(connections_, [](const auto& connection) { return connection.expired(); });
    if (connections_.size() == kMaxConnections) {
      connections_.front().lock()->close();
      connections_.pop_front();
    }
    const auto connection = std::make_shared<Connection>(std::move(socket), pages_);
    connections_.push_back(connection);
    connection->start();
  }

  const Pages pages_;
  asio::io_context context_{1};
  tcp::acceptor acceptor_{context_};
  asio::steady_timer retry_{context_};
  std::deque<std::weak_ptr<Connection>> connections_;  // Oldest first.
  std::uint16_t port_ = 0;
  std::jthread thread_;  // Last, so that it is joined before the rest is destroyed.
};

HttpServer::HttpServer(const std::string& address_and_port,
                       std::function<std::string()> render_metrics,
                       std::function<std::string()> render_faults)
    : impl_(std::make_unique<Impl>(address_and_port,
                                   Pages{std::move(render_metrics), std::move(render_faults)})) {}

HttpServer::~HttpServer() = default;

std::uint16_t HttpServer::port() const { return impl_->port(); }

}  // namespace memlease::metrics
