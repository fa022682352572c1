#include "engine/snapshot.hpp"

#include <fstream>
#include <iterator>

#include "server_fixture.hpp"

namespace memlease::testing {
namespace {

class Snapshot : public ServerTest {
 protected:
  // What tests/unit/samples/format-1.saved was made from.
  void write_sample() {
    ask("set plain 7 0 5\r\nhello\r\nms mortal 2 T100 E4242\r\nhi\r\nset brief 0 5 1\r\nx\r\n");
    ask("set invalid 0 0 3\r\nold\r\nmd invalid I\r\ndelete held 60\r\n");
    set("large", std::string(9000, 'L'));
  }
  void expect_sample_ten_seconds_on() {
    EXPECT_EQ(ask("mg plain f t v\r\nmg mortal t c\r\nmg brief\r\nmg invalid v\r\n"),
              "VA 5 f7 t-1\r\nhello\r\nHD t90 c4242\r\nEN\r\nVA 3 X W\r\nold\r\n");
    EXPECT_EQ(get("large"), value_reply("large", std::string(9000, 'L')));
    EXPECT_EQ(ask("add held 0 0 1\r\nv\r\n"), "NOT_STORED\r\n");
  }

  std::string save() {
    peer.reset();
    std::string saved;
    snapshot::save(rig->background(), [&](std::string_view bytes) { saved += bytes; });
    return saved;
  }
  void restart(std::string_view saved, Duration downtime,
               const CacheOptions& options = {.seed = 9}) {
    start(options);
    pass(downtime);
    const auto source = [&](std::span<char> into) {
      const std::size_t size = saved.copy(into.data(), into.size());
      saved.remove_prefix(size);
      return size == into.size();
    };
    snapshot::load(rig->background(), source, 60s);
  }
};

TEST_F(Snapshot, KeepsEverythingLessTheDowntime) {
  write_sample();
  restart(save(), 10s);
  expect_sample_ten_seconds_on();
}

TEST_F(Snapshot, LoadsTheCommittedSampleOfFormat1) {
  std::ifstream file(MEMLEASE_SOURCE_DIR "/tests/unit/samples/format-1.saved", std::ios::binary);
  restart(std::string(std::istreambuf_iterator<char>(file), {}), 10s);
  expect_sample_ten_seconds_on();
}

TEST_F(Snapshot, CasValuesSurviveAndKeepRisingInAnotherGeometry) {
  for (int i = 0; i < 100; ++i) set("k", "v");
  const std::string before = ask("mg k c\r\n");
  restart(save(), 0s, {.memory_limit = 4 << 20, .threads = 3});
  EXPECT_EQ(ask("mg k c\r\n"), before);
  EXPECT_GT(std::stoull(ask("ms k 1 c\r\nv\r\n").substr(4)), std::stoull(before.substr(4)));
}

TEST_F(Snapshot, ManyHoldOffsComeBackInAnotherGeometryAndTouchNoOtherKey) {
  constexpr int kHeld = 20'000;
  for (int i = 0; i < kHeld; ++i) ask(fmt::format("delete h{} 60\r\n", i));
  ask("flush_all 5\r\n");
  restart(save(), 10s, {.memory_limit = 16 << 20, .seed = 3});
  for (int i = 0; i < kHeld; ++i) {
    ASSERT_EQ(ask(fmt::format("add h{0} 0 0 1\r\nv\r\nadd o{0} 0 0 1\r\nv\r\n", i)),
              "NOT_STORED\r\nSTORED\r\n");
  }
}

TEST_F(Snapshot, ADelayedFlushStillHappens) {
  set("k", "v");
  ask("flush_all 20\r\n");
  restart(save(), 10s);
  EXPECT_EQ(get("k"), value_reply("k", "v"));
  pass(10s);
  EXPECT_EQ(get("k"), "END\r\n");
}

TEST_F(Snapshot, AnOldCutOrDamagedFileLeavesTheCacheEmpty) {
  for (int i = 0; i < 1000; ++i) set(std::to_string(i), std::string(1000, 'v'));
  const std::string saved = save();
  std::string damaged = saved;
  damaged[saved.size() - 5000] ^= 1;
  const std::string cut = saved.substr(0, saved.size() - 1);
  for (const auto& [bytes, downtime] : {std::pair(saved, 61s), {cut, 0s}, {damaged, 0s}}) {
    EXPECT_THROW(restart(bytes, downtime), snapshot::Rejected);
    EXPECT_EQ(get("0"), "END\r\n");
  }
}

}  // namespace
}  // namespace memlease::testing
