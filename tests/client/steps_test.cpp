// Leases in steps, interruption, and fork().

#include <sys/wait.h>

#include <atomic>
#include <future>

#include "helpers.hpp"
#include "memlease/message_queue.hpp"

namespace memlease::testing {
namespace {

class Steps : public ::testing::Test {
 protected:
  bool waiters_reach(long count) const {
    return eventually([&] { return stat_of(daemon_, "curr_lease_waiters") == count; });
  }

  // Runs `work` in a child process, and returns what it returned.
  static bool in_child(const std::function<bool()>& work) {
    const pid_t child = fork();
    if (child == 0) _exit(work() ? 0 : 1);
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
  }

  Daemon daemon_{{"--lease-timeout", "600"}};
  Config config_ = config_for(daemon_);
  Client client_{config_};
};

TEST_F(Steps, ALeaseIsFilledOrGivenBack) {
  EXPECT_FALSE(Lease(client_, "k").is_hit());
  EXPECT_EQ(stat_of(daemon_, "curr_leases"), 0);

  Lease overtaken(client_, "k");
  ASSERT_TRUE(client_.invalidate("k").ok());
  EXPECT_FALSE(overtaken.fill({"old"}));
  EXPECT_TRUE(Lease(client_, "k").fill({"new", 7}));

  Lease hit(client_, "k");
  EXPECT_THAT(hit.item().value(), ::testing::FieldsAre("new", 7, 0));
  EXPECT_FALSE(hit.fill({"unguarded"}));
}

TEST_F(Steps, ALeaseOutlivesItsClient) {
  std::optional<Client> client(config_);
  Lease lease(*client, "k");
  client.reset();
  EXPECT_TRUE(lease.fill({"row"}));
}

TEST_F(Steps, AReaderThatMustNotBlockIsLeftPending) {
  Lease holder(client_, "k");
  Lease reader(client_, "k", Wait::kNo);
  reader.resume(Wait::kNo);
  EXPECT_TRUE(reader.pending());
  EXPECT_FALSE(Lease(client_, "k", Wait::kNo).fill({"unguarded"}));
  holder.fill({"row"});
  reader.resume(Wait::kNo);
  EXPECT_EQ(reader.item().value().value, "row");
}

TEST_F(Steps, AReaderThatNeverWaitsLoadsWithNoLease) {
  const Lease holder(client_, "k");
  const Lease reader(client_, "k", Wait::kNever);
  EXPECT_FALSE(reader.pending() || reader.is_hit() || reader.may_fill());
  EXPECT_TRUE(holder.may_fill());
}

TEST_F(Steps, PollingEndsAfterTheLongestWait) {
  const Lease holder(client_, "k");
  config_.client.max_wait = 20ms;
  Client impatient(config_);
  Lease reader(impatient, "k", Wait::kNo);
  EXPECT_TRUE(eventually([&] { return reader.resume(Wait::kNo), !reader.pending(); }));
  EXPECT_FALSE(reader.is_hit());
}

TEST_F(Steps, ARejectedValueIsReplacedUnderALease) {
  ASSERT_TRUE(client_.set("k", "garbage", 0s).ok());
  Lease lease(client_, "k");
  lease.reject();
  EXPECT_FALSE(lease.is_hit());
  EXPECT_TRUE(lease.fill({"row"}));
  EXPECT_EQ(client_.get("k"), "row");
}

TEST_F(Steps, AScopeNeverWaitsForItselfAndGivesBackAtItsEnd) {
  LeaseScope scope;
  for (const char* key : {"a", "a", "b"}) scope.keep(Lease(client_, key, scope.wait_for(key)));
  EXPECT_TRUE(scope.take("a").value().fill({"row"}));
  EXPECT_FALSE(scope.take("a"));
  EXPECT_EQ(stat_of(daemon_, "curr_leases"), 1);
  scope.end();
  EXPECT_EQ(stat_of(daemon_, "curr_leases"), 0);
}

TEST_F(Steps, ReadersDoNotQueueForAValueThatIsNeverCached) {
  const auto read = [this] { return Lease(client_, "page", Wait::kYes, Filling::kUnsure); };
  std::optional<Lease> first = read();
  std::vector<std::future<Lease>> waiters(4);
  for (auto& waiter : waiters) waiter = std::async(std::launch::async, read);
  ASSERT_TRUE(waiters_reach(4));
  first.reset();
  for (auto& waiter : waiters) EXPECT_EQ(waiter.wait_for(5s), std::future_status::ready);

  Lease holder = read();
  EXPECT_FALSE(Lease(client_, "page", Wait::kNo, Filling::kUnsure).pending());
  EXPECT_TRUE(holder.fill({"public now"}));
  ASSERT_TRUE(client_.invalidate("page").ok());
  holder = read();
  EXPECT_TRUE(Lease(client_, "page", Wait::kNo, Filling::kUnsure).pending());
}

TEST_F(Steps, AnInterruptEndsAWait) {
  std::atomic<bool> interrupted = false;
  Client client(config_, {}, [&] {
    if (interrupted) throw std::domain_error("interrupted");
  });
  Lease holder(client_, "k");
  auto waiter = std::async(std::launch::async, [&] { client.get_or_fill("k", 1h, returning("")); });
  ASSERT_TRUE(waiters_reach(1));
  interrupted = true;
  EXPECT_THROW(waiter.get(), std::domain_error);
  interrupted = false;
  holder.fill({"row"});
  EXPECT_EQ(client.get("k"), "row");
}

TEST_F(Steps, AnInterruptedWriteIsOwedAsADelete) {
  ASSERT_TRUE(client_.set("k", "old", 0s).ok());
  Client client(config_, [](auto) {}, [] { throw std::domain_error("interrupted"); });
  daemon_.process().freeze();
  EXPECT_THROW((void)client.set("k", "new", 0s), std::domain_error);
  daemon_.process().thaw();
  EXPECT_TRUE(eventually([&] { return held_by(daemon_, "k") != "old"; }));
}

TEST_F(Steps, AChildSharesNeitherConnectionsNorLeases) {
  std::optional<Lease> lease(std::in_place, client_, "leased");
  const long connections = stat_of(daemon_, "total_connections");
  EXPECT_TRUE(in_child([&] {
    lease.reset();
    return client_.set("k", "child", 0s).ok();
  }));
  EXPECT_EQ(client_.get("k"), "child");
  EXPECT_EQ(stat_of(daemon_, "total_connections") - connections, 2);  // The child's, and this.
  EXPECT_TRUE(lease->fill({"row"}));
}

TEST_F(Steps, AChildPaysItsParentsDebtsBeforeItReads) {
  ASSERT_TRUE(client_.set(std::vector<Write>{{"k", "old"}, {"p:1", "old"}, {"b", "kept"}}).ok());
  config_.connection.timeout = 1s;
  config_.client.retry_interval = 1h;
  Client client(config_, [](auto) {});
  daemon_.process().freeze();
  client.get("b");
  EXPECT_FALSE(client.invalidate("k").ok());
  EXPECT_FALSE(client.remove_prefix("p:").ok());
  daemon_.process().thaw();
  EXPECT_TRUE(in_child([&] {
    const bool kept_away = !client.get("b");
    client.close();
    return kept_away && client.get("b") == "kept" && !client.get("k") && !client.get("p:1");
  }));
}

TEST(MessageQueue, KeepsTheLatestInOrder) {
  MessageQueue queue;
  const std::vector<std::string> messages = numbered_keys(100);
  for (const std::string& message : messages) queue.push(message);
  EXPECT_FALSE(queue.empty());
  EXPECT_EQ(queue.take(), std::vector(messages.end() - 64, messages.end()));
  EXPECT_TRUE(queue.empty());
}

}  // namespace
}  // namespace memlease::testing
