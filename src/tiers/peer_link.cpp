#include "tiers/peer_link.hpp"

#include <fmt/core.h>

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <deque>

#include "base/buffer.hpp"
#include "base/log.hpp"
#include "tiers/peer_codec.hpp"

namespace memlease {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Request = WarmPeer::Request;

// A peer that leaves a request unanswered for this long is taken to be dead.
constexpr Duration kTimeout = std::chrono::seconds(1);
constexpr std::size_t kReadSize = 64 * 1024;

}  // namespace

class PeerLink::Impl {
 public:
  Impl(asio::io_context& loop, WarmPeer& peer, Arrivals& arrivals, const Clock& clock,
       const Options& options)
      : peer_(peer),
        arrivals_(arrivals),
        clock_(clock),
        max_value_size_(options.max_value_size),
        socket_(loop),
        timeout_(loop),
        end_(loop, options.warm_for) {
    error_code error;
    addresses_ =
        asio::ip::tcp::resolver(loop).resolve(options.host, std::to_string(options.port),
                                              asio::ip::resolver_base::numeric_service, error);
    if (error) {
      throw std::runtime_error(
          fmt::format("--warm-from: cannot find {}: {}", options.host, error.message()));
    }
    peer_.begin([this, &loop] { asio::post(loop, [this] { take_requests(); }); });
    end_.async_wait([this](const error_code& cancelled) {
      if (!cancelled) peer_.end("--warm-for has passed");
    });
  }
  ~Impl() { peer_.end("the server is stopping"); }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

 private:
  enum class State { kClosed, kConnecting, kOpen };
  struct Sent {
    Request request;
    Time at;
  };

  // Wraps a handler so that it does nothing once its connection has been dropped.
  template <typename Outcome, typename Handler>
  auto on_success(Handler handler) {
    return
        [this, connection = connection_, handler](const error_code& error, const Outcome& outcome) {
          if (connection != connection_) return;
          if (error) return drop(error.message(), state_ == State::kOpen);
          handler(outcome);
        };
  }

  void take_requests() {
    for (Request& request : peer_.take_requests()) queue(std::move(request));
    pump();
  }

  void queue(Request request) {
    const bool is_fetch = request.kind == Request::kFetch;
    const std::optional<std::string> line =
        is_fetch ? peer::fetch_line(request.key) : peer::delete_line(request.key);
    if (is_fetch && !line) return fail_fetch(request);
    if (!line) peer_.end("a key is too long to be deleted on the peer in base64");
    if (sent_.empty()) watch_for_silence();
    outbox_ += line.value_or("mn\r\n");  // Its reply keeps the deletes in step.
    sent_.push_back({std::move(request), clock_.now()});
  }

  void pump() {
    if (sent_.empty()) {
      if (!peer_.active()) disconnect();
    } else if (state_ == State::kClosed) {
      connect();
    } else if (state_ == State::kOpen && writing_.empty() && !outbox_.empty()) {
      std::swap(writing_, outbox_);
      asio::async_write(socket_, asio::buffer(writing_),
                        on_success<std::size_t>([this](std::size_t) {
                          writing_.clear();
                          pump();
                        }));
    }
  }

  void connect() {
    state_ = State::kConnecting;
    asio::async_connect(socket_, addresses_,
                        on_success<asio::ip::tcp::endpoint>([this](const auto&) {
                          error_code ignored;
                          std::ignore = socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
                          state_ = State::kOpen;
                          read();
                          pump();
                        }));
  }

  void read() {
    char* const start = inbox_.prepare(kReadSize);
    socket_.async_read_some(
        asio::buffer(start, kReadSize), on_success<std::size_t>([this, start](std::size_t size) {
          inbox_.commit(start + size);
          if (!take_replies()) {
            peer_.end("the peer's replies are not those of memcached 1.6 or later, without auth");
            return drop("bad reply", false);
          }
          read();
          pump();
        }));
  }

  bool take_replies() {
    watch_for_silence();
    for (;;) {
      const std::size_t skipped = std::min(skipping_, inbox_.size());
      inbox_.consume(skipped);
      skipping_ -= skipped;
      const peer::Reply reply = peer::parse_reply(inbox_.bytes(), max_value_size_);
      if (reply.kind == peer::Reply::kIncomplete) return true;
      const bool is_delete = reply.kind == peer::Reply::kDeleted;
      if (reply.kind == peer::Reply::kBad || sent_.empty() ||
          is_delete != (sent_.front().request.kind == Request::kDelete)) {
        return false;
      }
      if (is_delete) {
        peer_.counts.deletes.add();
        peer_.finish_delete();
      } else {
        finish_fetch(sent_.front(), reply);
      }
      sent_.pop_front();
      skipping_ = reply.size;
      retried_ = false;
    }
  }

  void finish_fetch(const Sent& sent, const peer::Reply& reply) {
    // The peer counts in whole seconds, so the last one is given up rather than outlived.
    const Fetched fetched{
        reply.value, reply.flags,
        reply.seconds_left < 0 ? kNever : sent.at + std::chrono::seconds(reply.seconds_left - 1)};
    const bool found = reply.kind == peer::Reply::kValue && fetched.expires > clock_.now();
    const bool kept =
        arrivals_.arrive(sent.request.key, found ? std::optional(fetched) : std::nullopt);
    (kept ? peer_.counts.hits : found ? peer_.counts.overtaken : peer_.counts.misses).add();
  }

  void fail_fetch(const Request& request) {
    peer_.counts.errors.add();
    arrivals_.arrive(request.key, std::nullopt);
  }

  void watch_for_silence() {
    timeout_.expires_after(kTimeout);
    timeout_.async_wait([this](const error_code& cancelled) {
      if (!cancelled && !sent_.empty() &&
          timeout_.expiry() <= asio::steady_timer::clock_type::now()) {
        drop("no reply", false);
      }
    });
  }

  void disconnect() {
    error_code ignored;
    std::ignore = socket_.close(ignored);
    ++connection_;
    state_ = State::kClosed;
    outbox_.clear();
    writing_.clear();
    inbox_.clear();
    skipping_ = 0;
  }

  // A connection that the peer had closed for being idle deserves a second try.
  void drop(const std::string& reason, bool may_retry) {
    log::verbose("the connection to the warm peer failed: {}", reason);
    disconnect();
    std::deque<Sent> unanswered = std::exchange(sent_, {});
    if (may_retry && (unanswered.empty() || !std::exchange(retried_, true))) {
      for (Sent& sent : unanswered) queue(std::move(sent.request));
      return pump();
    }
    const auto is_delete = [](const Sent& sent) { return sent.request.kind == Request::kDelete; };
    if (std::ranges::any_of(unanswered, is_delete)) {
      peer_.end(fmt::format("a delete did not reach the peer ({})", reason));
      // Fetches that were queued behind that delete must not be sent without it.
      for (Request& request : peer_.take_requests()) unanswered.push_back({std::move(request), {}});
    }
    for (const Sent& sent : unanswered)
      is_delete(sent) ? peer_.finish_delete() : fail_fetch(sent.request);
  }

  WarmPeer& peer_;
  Arrivals& arrivals_;
  const Clock& clock_;
  const std::size_t max_value_size_;
  asio::ip::tcp::resolver::results_type addresses_;
  asio::ip::tcp::socket socket_;
  asio::steady_timer timeout_;
  asio::steady_timer end_;
  State state_ = State::kClosed;
  unsigned connection_ = 0;
  bool retried_ = false;
  std::deque<Sent> sent_;  // Not yet answered, in order.
  std::string outbox_;
  std::string writing_;
  Buffer inbox_;
  std::size_t skipping_ = 0;  // Of the last reply.
};

PeerLink::PeerLink(asio::io_context& loop, WarmPeer& peer, Arrivals& arrivals, const Clock& clock,
                   const Options& options)
    : impl_(std::make_unique<Impl>(loop, peer, arrivals, clock, options)) {}

PeerLink::~PeerLink() = default;

}  // namespace memlease
