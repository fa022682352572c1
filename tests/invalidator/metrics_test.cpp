#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <deque>
#include <stdexcept>

#include "metrics/exposition.hpp"
#include "metrics/http_server.hpp"

namespace memlease::metrics {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

TEST(Exposition, GroupsAFamilyUnderOneHeader) {
  Exposition page;
  page.counter("hits_total", "Hits.", 12345678901, {{"pool", "a"}});
  page.gauge("lag_seconds", "Lag.", 0.25);
  page.counter("hits_total", "Hits.", 0, {{"pool", "b"}, {"zone", "z"}});
  EXPECT_EQ(page.text(),
            "# HELP hits_total Hits.\n# TYPE hits_total counter\n"
            "hits_total{pool=\"a\"} 12345678901\nhits_total{pool=\"b\",zone=\"z\"} 0\n"
            "# HELP lag_seconds Lag.\n# TYPE lag_seconds gauge\nlag_seconds 0.25\n");
}

TEST(Exposition, KeepsLabelsAndHelpAsText) {
  Exposition page;
  page.gauge("g", "a \"b\"\\\n", 1, {{"l", "\"\\\n\xff\u00e9"}});
  EXPECT_EQ(page.text(),
            "# HELP g a \"b\"\\\\\\n\n# TYPE g gauge\ng{l=\"\\\"\\\\\\n\uFFFD\u00e9\"} 1\n");
}

TEST(Exposition, AccumulatesHistogramBuckets) {
  const std::array<double, 2> bounds{0.001, 1};
  const std::array<std::uint64_t, 3> counts{2, 3, 1};
  Exposition page;
  page.histogram("t", "Time.", bounds, counts, 4.5, {{"op", "get"}});
  EXPECT_EQ(page.text(),
            "# HELP t Time.\n# TYPE t histogram\n"
            "t_bucket{op=\"get\",le=\"0.001\"} 2\nt_bucket{op=\"get\",le=\"1\"} 5\n"
            "t_bucket{op=\"get\",le=\"+Inf\"} 6\nt_sum{op=\"get\"} 4.5\nt_count{op=\"get\"} 6\n");
  EXPECT_THROW(page.histogram("u", "", bounds, {}, 0), std::invalid_argument);
}

class HttpPeer {
 public:
  explicit HttpPeer(const HttpServer& server) {
    const sockaddr_in address{AF_INET, htons(server.port()), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }
  ~HttpPeer() { close(socket_); }

  // Returns all that the server sends before it closes.
  std::string exchange(const std::string& request) const {
    send(socket_, request.data(), request.size(), MSG_NOSIGNAL);
    std::string reply;
    std::array<char, 4096> block;
    for (ssize_t size = 0; (size = read(socket_, block.data(), block.size())) > 0;) {
      reply.append(block.data(), size);
    }
    return reply;
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

std::string ask(const HttpServer& server, const std::string& method_and_target) {
  return HttpPeer(server).exchange(method_and_target + " HTTP/1.1\r\nHost: test\r\n\r\n");
}

std::string one_sample() { return "up 1\n"; }

TEST(HttpServer, ServesItsTwoPathsAndNothingElse) {
  const HttpServer server("127.0.0.1:0", one_sample);
  EXPECT_THAT(ask(server, "GET /metrics?x=1"),
              AllOf(StartsWith("HTTP/1.1 200"), EndsWith("\r\n\r\nup 1\n")));
  EXPECT_THAT(ask(server, "HEAD /metrics"), EndsWith("Content-Length: 5\r\n\r\n"));
  EXPECT_THAT(ask(server, "GET /healthz"), AllOf(StartsWith("HTTP/1.1 200"), EndsWith("ok\n")));
  EXPECT_THAT(ask(server, "GET /"), StartsWith("HTTP/1.1 404"));
  EXPECT_THAT(ask(server, "POST /metrics"), StartsWith("HTTP/1.1 405"));
  EXPECT_THAT(ask(server, "stats\r\n"), StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(ask(server, "GET /" + std::string(20000, 'a')), StartsWith("HTTP/1.1 400"));
}

TEST(HttpServer, FailsItsHealthCheckWithTheFaults) {
  const HttpServer server("127.0.0.1:0", one_sample, [] { return "broken\n"; });
  EXPECT_THAT(ask(server, "GET /healthz"), AllOf(StartsWith("HTTP/1.1 503"), EndsWith("broken\n")));
}

TEST(HttpServer, OutlastsARendererThatThrows) {
  const HttpServer server("localhost:0", []() -> std::string { throw std::runtime_error("no"); });
  EXPECT_THAT(ask(server, "GET /metrics"), StartsWith("HTTP/1.1 500"));
  EXPECT_THAT(ask(server, "GET /healthz"), StartsWith("HTTP/1.1 200"));
}

TEST(HttpServer, DropsTheOldestIdleConnectionForANewOne) {
  const HttpServer server("127.0.0.1:0", one_sample);
  std::deque<HttpPeer> idle;
  for (int i = 0; i < 50; ++i) idle.emplace_back(server);
  EXPECT_THAT(ask(server, "GET /metrics"), EndsWith("up 1\n"));
  EXPECT_EQ(idle.front().exchange("GET /metrics HTTP/1.0\r\n\r\n"), "");
  EXPECT_THAT(idle.back().exchange("GET /metrics HTTP/1.0\r\n\r\n"), EndsWith("up 1\n"));
}

TEST(HttpServer, NamesTheCauseOfABadAddress) {
  for (const char* address : {"", "9150", ":9150", "127.0.0.1:", "127.0.0.1:70000", "::1:9150"}) {
    EXPECT_THAT([&] { HttpServer(address, one_sample); },
                ThrowsMessage<std::runtime_error>(HasSubstr("is not ADDRESS:PORT")));
  }
  const HttpServer first("127.0.0.1:0", one_sample);
  EXPECT_THAT([&] { HttpServer("127.0.0.1:" + std::to_string(first.port()), one_sample); },
              ThrowsMessage<std::runtime_error>(HasSubstr("Address already in use")));
}

}  // namespace
}  // namespace memlease::metrics
