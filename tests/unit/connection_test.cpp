// A connection over a stream that the test scripts, with a failure at each step.

#include "net/connection.hpp"

#include "audit.hpp"
#include "server_fixture.hpp"

namespace memlease::testing {
namespace {

struct Script {
  std::string to_server;
  std::string from_server;
  std::size_t most_per_call = SIZE_MAX;
  std::size_t write_room = SIZE_MAX;
  std::size_t calls_until_failure = SIZE_MAX;
};

class ScriptedStream final : public Stream {
 public:
  explicit ScriptedStream(Script& script) : Stream(Descriptor()), script_(script) {}

  Transfer read(std::span<iovec> into) override {
    if (script_.calls_until_failure-- == 0) return {0, State::kFailed};
    std::string_view bytes = std::string_view(script_.to_server).substr(0, script_.most_per_call);
    std::size_t size = 0;
    for (const iovec& piece : into) {
      size += bytes.substr(size).copy(static_cast<char*>(piece.iov_base), piece.iov_len);
    }
    script_.to_server.erase(0, size);
    return {size, script_.to_server.empty() ? State::kDrained : State::kReady};
  }
  Transfer write(std::span<iovec> from) override {
    if (script_.calls_until_failure-- == 0) return {0, State::kFailed};
    const std::size_t size = std::min({from[0].iov_len, script_.most_per_call, script_.write_room});
    script_.from_server.append(static_cast<const char*>(from[0].iov_base), size);
    script_.write_room -= size;
    return {size, script_.write_room == 0 ? State::kDrained : State::kReady};
  }

 private:
  Script& script_;
};

class Connections : public ServerTest, public Waker {
 protected:
  Connections()
      : context{.sessions = {executor, host},
                .idle_timeout = Duration::zero(),
                .times_service = false,
                .buffer_budget = 1 << 20} {}

  void open(Script& script) {
    connection.emplace(context, *this, std::make_unique<ScriptedStream>(script), Protocol::kAuto,
                       false);
  }
  // Takes turns until it asks for no more.
  Connection::Next serve() {
    connection->note_event(false);
    for (Batch batch;;) {
      context.begin_group();
      connection->receive();
      connection->parse(batch);
      connection->run();
      if (const Connection::Next next = connection->finish(); !next.again) return next;
    }
  }
  void wake() override {}

  const std::string large = std::string(300'000, 'L');
  Executor executor{rig->cache, 0};
  Host host;
  ConnectionContext context;
  std::optional<Connection> connection;
};

TEST_F(Connections, AFailureAtAnyReadOrWriteClosesItAndLeavesNothingBehind) {
  const std::string requests = set_request("k", large) + "get k\r\nlease-get absent\r\n";
  for (std::size_t step = 0;; ++step) {
    Script script{.to_server = requests, .most_per_call = 30'000, .calls_until_failure = step};
    open(script);
    const bool closed = serve().close;
    connection.reset();
    checks::audit_released(rig->cache);
    EXPECT_EQ(context.buffered, 0U);
    EXPECT_EQ(rig->stat("curr_leases"), closed ? 0U : 1U) << step;
    if (closed) continue;
    EXPECT_GT(step, 20U);
    EXPECT_TRUE(script.from_server.starts_with("STORED\r\n" + value_reply("k", large)));
    break;
  }
}

TEST_F(Connections, ItStopsReadingUntilItsRepliesAreTaken) {
  set("k", std::string(1000, 'v'));
  Script script{.write_room = 10};
  for (int i = 0; i < 20'000; ++i) script.to_server += "get k\r\n";
  open(script);
  EXPECT_TRUE(serve().wants_room);
  EXPECT_FALSE(script.to_server.empty());
  EXPECT_LT(context.buffered, 200'000U);
  script.write_room = SIZE_MAX;
  EXPECT_FALSE(serve().wants_room);
  EXPECT_EQ(script.from_server.size(), 20'000 * get("k").size());
  EXPECT_EQ(context.buffered, 0U);
  connection.reset();
}

TEST_F(Connections, ALongWaitIsNotParkedWhileBuffersAreShort) {
  ask("lease-get hot\r\n");
  std::string request = "lease-wait 1000";
  for (int i = 0; i < 2000; ++i) request += " present";
  set("present", "v");
  for (const bool short_of_buffers : {false, true}) {
    if (short_of_buffers) context.account(0, context.buffer_budget);
    Script script{.to_server = request + " hot\r\n"};
    open(script);
    EXPECT_EQ(serve().deadline == kNever, short_of_buffers);
    EXPECT_EQ(script.from_server.ends_with("END\r\n"), short_of_buffers);
    connection.reset();
  }
}

TEST_F(Connections, AnIdleOneIsClosedAtItsDeadline) {
  context.idle_timeout = 5s;
  Script script{.to_server = "mn\r\n"};
  open(script);
  EXPECT_EQ(serve().deadline, 5s);
  pass(5s);
  EXPECT_TRUE(serve().close);
  connection.reset();
}

}  // namespace
}  // namespace memlease::testing
