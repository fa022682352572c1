// The parts of the store, each by itself.

#include <gtest/gtest.h>

#include <deque>
#include <random>
#include <unordered_map>

#include "store/key_handle.hpp"

namespace memlease {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMemory = 512 * 1024;
const Geometry geometry(kMemory, 1);

class OneShardOfAnIndex : public ::testing::Test {
 protected:
  std::uint64_t next_hash() { return random() & ~std::uint64_t{geometry.shard_mask}; }
  bool has(std::uint64_t hash, Ref ref) const {
    return static_cast<bool>(
        index.home(hash).find([&](Index::Slot slot) { return slot.ref() == ref; }));
  }

  std::mt19937_64 random{1};
  Mapping memory{kMemory, kMemory};
  Index index{memory.data(), geometry};
};

TEST_F(OneShardOfAnIndex, FillsPast95PercentAtAnySizeAndLosesNothing) {
  for (const std::size_t blocks : {1, 3, 17, 64}) {
    index.reset(0, blocks);
    std::unordered_map<Ref, std::uint64_t> entered;
    for (std::uint64_t hash = next_hash();
         const Index::Slot slot = index.vacancy(hash, index.home(hash)); hash = next_hash()) {
      const Ref ref = Geometry::kMaxMemory - 1 - entered.size() * 1'000'003;
      slot.occupy(hash, ref, 100);
      entered[ref] = hash;
    }
    EXPECT_GT(entered.size() * 100, blocks * Index::kBlockSlots * 95) << blocks;
    for (const auto& [ref, hash] : entered) ASSERT_TRUE(has(hash, ref));
    std::vector<Ref> in_slices;
    for (unsigned slice = 0; slice < 7; ++slice) index.collect(0, in_slices, slice, 7);
    EXPECT_EQ(in_slices.size(), entered.size());
    std::vector<Ref> next_door;
    index.collect(1, next_door);
    EXPECT_TRUE(next_door.empty());
  }
}

TEST_F(OneShardOfAnIndex, AHomeFromBeforeAResizeIsKnownToBeOld) {
  const Index::Home home = index.home(0);
  EXPECT_TRUE(index.is_current(home, 0));
  index.reset(0, 2);
  EXPECT_FALSE(index.is_current(home, 0));
}

class Segments : public ::testing::Test {
 protected:
  static constexpr std::size_t kCount = 300;

  Segments() {
    pool.track_every_byte();
    while (Segment* segment = pool.claim_unused()) {
      pool.open(*segment, {});
      segment->used = static_cast<std::uint32_t>(geometry.segment_size());
      pool.seal(*segment);
      written.push_back(segment);
    }
  }

  SegmentPool pool{geometry, kCount, 0, kCount};
  std::vector<Segment*> written;
};

TEST_F(Segments, TheOldestGoesFirstUnlessItIsPinnedOrHot) {
  written[0]->pins = 1;
  written[1]->hot = static_cast<std::uint32_t>(geometry.segment_size());
  EXPECT_EQ(pool.claim_oldest().segment, written[2]);
  EXPECT_EQ(pool.queued().back(), written[1]);
}

TEST_F(Segments, TheEmptiestIsReusedFirst) {
  pool.add_free(*written[10], geometry.segment_32nds(9));
  pool.add_free(*written[200], geometry.segment_32nds(25));
  EXPECT_EQ(pool.claim_roomy(geometry.segment_32nds(8)), written[200]);
  EXPECT_EQ(pool.claim_roomy(geometry.segment_32nds(8)), written[10]);
  EXPECT_EQ(pool.claim_roomy(geometry.segment_32nds(1)), nullptr);
}

TEST_F(Segments, AFewFreeBytesAnywhereAreFound) {
  for (Segment* segment : written) {
    EXPECT_EQ(pool.claim_any_with_room(40), nullptr);
    pool.add_free(*segment, 39);
    pool.add_free(*segment, 1);
    ASSERT_EQ(pool.claim_any_with_room(40), segment);
  }
}

TEST_F(Segments, EachComesDueOnce) {
  pool.sweep_by(*written[250], 2s);
  pool.sweep_by(*written[3], 1s);
  EXPECT_EQ(pool.claim_due(999ms), nullptr);
  EXPECT_EQ(pool.claim_due(1s), written[3]);
  EXPECT_EQ(pool.claim_due(5s), written[250]);
  EXPECT_EQ(pool.claim_due(5s), nullptr);
}

TEST_F(Segments, AHoleIsRefilledOnlyWhileNobodyReadsItAndNothingMovedIt) {
  Segment& segment = *written[5];
  pool.add_free(segment, 1000);
  const Hole hole{pool.start_of(segment), 1000, segment.generation};
  const auto fill = [] { return 1000; };
  segment.pins = 1;
  EXPECT_EQ(pool.refill(hole, 0, fill), SegmentPool::Refill::kPinned);
  segment.pins = 0;
  pool.release(*pool.claim_any_with_room(1000), false);
  EXPECT_EQ(pool.refill(hole, 0, fill), SegmentPool::Refill::kGone);
}

TEST(GroupBounds, ASearchLooksAtOneGroup) {
  constexpr std::size_t kCount = 20'000;
  GroupBounds bounds(kCount);
  for (std::size_t i = 0; i < kCount; ++i) bounds.note(i, i == 12'345 ? 1 : 9);
  std::size_t looks = 0;
  const auto value_of = [&](std::size_t i) { return ++looks, i == 12'345 ? 1 : 9; };
  EXPECT_FALSE(bounds.search(kCount, 0, value_of, [](std::size_t) { return true; }));
  EXPECT_EQ(looks, 0U);
  EXPECT_TRUE(bounds.search(kCount, 1, value_of, [](std::size_t i) { return i == 12'345; }));
  EXPECT_EQ(looks, 64U);
}

class Resizing : public ::testing::Test {
 protected:
  void settle(std::size_t memory) {
    for (int idle = 0; idle < 10;) idle += resizer.fit(memory, writer, {}) ? 0 : 1;
  }

  PrefixDeletes prefixes{0, 1};
  ItemTable table{8 * kMemory, 1, 1, prefixes};
  Allocator allocator{table, 1, true};
  Resizer resizer{table, allocator};
  Writer& writer = allocator.writers().front();
};

TEST_F(Resizing, TheIndexTakesSegmentsAndGivesThemBack) {
  const std::size_t least = resizer.index_bytes();
  resizer.reserve(50'000, 50'000 * 40, writer, {});
  EXPECT_GT(resizer.index_bytes(), 50'000U * 6);
  EXPECT_LE(table.index_segments(table.index.blocks(0)), table.segments.low());
  settle(2 * kMemory);
  EXPECT_EQ(resizer.index_bytes(), least);
}

TEST_F(Resizing, TheIndexStopsAtAThirdOfTheMemory) {
  while (resizer.grow_index(0, writer, {})) {
  }
  EXPECT_LE(resizer.index_bytes(), 8 * kMemory / 3 + table.geometry.segment_size());
}

TEST_F(Resizing, ThePoolFollowsTheLimitButKeepsRoomToWrite) {
  settle(4 * kMemory);
  EXPECT_EQ(table.segments.high() << table.geometry.segment_bits, 4 * kMemory);
  settle(0);
  EXPECT_GE(table.segments.high() - table.segments.low(), 8U);
  settle(8 * kMemory);
  EXPECT_EQ(table.segments.high() << table.geometry.segment_bits, 8 * kMemory);
}

TEST(Store, ItemsGiveWayToTheHeapButNeverAllOfThem) {
  PrefixDeletes prefixes(0, 1);
  Store store({.memory_limit = 8 << 20}, prefixes);
  const auto fill = [&] {
    Writer& writer = store.writer(0);
    for (int i = 0; i < 50'000; ++i) {
      const std::string key = std::to_string(i) + std::string(200, 'k');
      while (!KeyHandle(store, writer, key, store.hash(key), {}).store({}, {})) {
        store.make_room(writer, store.hash(key), {});
      }
    }
    while (store.maintain(writer, {})) {
    }
    return store.totals().segment_bytes + store.totals().index_bytes;
  };
  store.heap().take(100 << 20);
  EXPECT_EQ(fill(), 4U << 20);
  store.heap().give_back(100 << 20);
  fill();
  EXPECT_EQ(fill(), 8U << 20);
}

class Uploads : public ::testing::Test, public Waker {
 protected:
  ~Uploads() override {
    for (UploadQueue::Ticket& ticket : tickets) queue.leave(ticket);
  }
  bool admit(std::size_t number, bool has_arrived = false) {
    while (tickets.size() <= number) tickets.emplace_back(100, *this);
    return queue.admit(tickets[number], has_arrived, 1600);
  }
  void wake() override {}

  UploadQueue queue;
  std::deque<UploadQueue::Ticket> tickets;
};

TEST_F(Uploads, GoInTurnUnlessTheyHaveArrived) {
  for (std::size_t number = 0; number < 6; ++number) EXPECT_EQ(admit(number), number < 3);
  EXPECT_TRUE(admit(5, true));
  queue.leave(tickets.front());
  tickets.pop_front();
  EXPECT_FALSE(admit(3));
  EXPECT_TRUE(admit(2));
}

}  // namespace
}  // namespace memlease
