#include "shared_connections.hpp"

#include <deque>
#include <vector>

#include "random.hpp"
#include "rig.hpp"
#include "violation.hpp"
#include "wire.hpp"

namespace memlease::checks {
namespace {

using std::chrono::milliseconds;

class SharedConnections {
 public:
  SharedConnections(std::uint64_t seed, Tally& tally) : random_(seed), tally_(tally) {
    for (int count = random_.pick({1, 3}); count != 0; --count) {
      connections_.emplace_back(rig_, random_.pick({Dialect::kText, Dialect::kBinary}));
    }
  }

  std::uint64_t play() {
    constexpr std::uint64_t kSteps = 2000;
    for (std::uint64_t step = 0; step < kSteps; ++step) {
      if (random_.one_in(write_one_in_)) {
        write();
      } else if (!queries_.empty() && random_.one_in(2)) {
        fill(random_.below(queries_.size()));
      } else {
        read(connections_[random_.below(connections_.size())]);
      }
      rig_.clock.advance(Duration(random_.below(1000)));
    }
    require_caching_once_calm();
    tally_["fills stored"] += rig_.stat("lease_fills");
    tally_["fills refused"] += rig_.stat("lease_fills_refused");
    return kSteps;
  }

 private:
  struct Connection {
    Connection(testing::Rig& rig, Dialect spoken) : peer(rig), dialect(spoken) {}

    testing::Peer peer;
    Dialect dialect;
    std::deque<std::pair<Request, std::uint64_t>> sent;  // With the version at that time.
  };
  struct Query {
    Connection* connection;
    std::uint64_t version;
  };

  void send(Connection& connection, Request request) {
    request.dialect = connection.dialect;
    request.key = "row";
    std::string bytes;
    encode(request, bytes);
    connection.sent.emplace_back(request, version_);
    receive(connection, connection.peer.ask(bytes));
    require(connection.sent.size() <= 1, "a request waits behind a held read");
    for (Connection& other : connections_) receive(other, other.peer.poll());
  }

  void receive(Connection& connection, std::string_view input) {
    for (; !input.empty(); connection.sent.pop_front()) {
      const auto& [request, floor] = connection.sent.front();
      const Reply reply = decode(request, input).value();
      if (request.verb != Verb::kGet) continue;
      if (reply.outcome == Outcome::kOk) {
        ++hits_;
        const std::uint64_t version = std::stoull(std::string(reply.value));
        require(version >= floor, "version {} is read after the delete for {}", version, floor);
      } else if (!random_.one_in(abandon_one_in_)) {
        queries_.push_back({&connection, version_});
      }
    }
  }

  void read(Connection& connection) { send(connection, {.verb = Verb::kGet}); }

  void write() {
    ++version_;
    writer_.ask(random_.one_in(8) ? "delete_prefix ro\r\n" : "delete row\r\n");
  }

  void fill(std::size_t number) {
    const Query query = queries_[number];
    queries_.erase(queries_.begin() + static_cast<std::ptrdiff_t>(number));
    const bool among_stale = std::ranges::any_of(queries_, [&](const Query& other) {
      return other.connection == query.connection && other.version != version_;
    });
    const std::string value =
        fmt::format("{} {}", query.version, values_repeat_ ? 0 : random_.next());
    const std::uint64_t stored = rig_.cache.thread_stats[0]["lease_fills"].get();
    send(*query.connection, {.verb = Verb::kSet, .value = value});
    if (among_stale && rig_.cache.thread_stats[0]["lease_fills"].get() != stored) {
      ++tally_["fills stored among stale ones"];
    }
  }

  void require_caching_once_calm() {
    rig_.clock.advance(milliseconds(300));
    for (Connection& connection : connections_) receive(connection, connection.peer.poll());
    while (!queries_.empty()) fill(0);
    rig_.clock.advance(std::chrono::seconds(11));
    abandon_one_in_ = UINT32_MAX;
    read(connections_.front());
    rig_.clock.advance(milliseconds(300));
    receive(connections_.front(), connections_.front().peer.poll());
    while (!queries_.empty()) fill(0);
    const std::uint64_t hits = hits_;
    read(connections_.front());
    require(hits_ > hits, "the key is not cached, though nothing has changed it for long");
  }

  Random random_;
  Tally& tally_;
  testing::Rig rig_{
      {.memory_limit = 512 * 1024, .max_item_size = 1024, .auto_lease_patterns = {""}}};
  const std::uint64_t write_one_in_ = random_.pick({4, 30, 200});
  std::uint64_t abandon_one_in_ = random_.pick<std::uint64_t>({10, UINT32_MAX});
  const bool values_repeat_ = !random_.one_in(4);
  testing::Peer writer_{rig_};
  std::deque<Connection> connections_;
  std::vector<Query> queries_;
  std::uint64_t version_ = 0;
  std::uint64_t hits_ = 0;
};

}  // namespace

std::uint64_t play_shared_connections_round(std::uint64_t seed, Tally& tally) {
  return SharedConnections(seed, tally).play();
}

}  // namespace memlease::checks
