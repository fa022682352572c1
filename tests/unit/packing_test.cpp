#include <gmock/gmock.h>

#include <fstream>
#include <random>

#include "audit.hpp"
#include "image.hpp"
#include "server_fixture.hpp"

namespace memlease::testing {
namespace {

constexpr std::size_t kSmallCache = 4 << 20;

// A row whose field names and usual values follow from `kind`.
std::string row(unsigned number, unsigned kind = 0, std::size_t size = 600) {
  std::mt19937 words(kind);
  std::minstd_rand own(number + 1);
  std::string text;
  while (text.size() < size) {
    const auto ending = words();
    text += fmt::format(R"("{:x}_{:x}": {}, )", words(), ending, own() % 50);
    if (text.size() % 40 == 0) words.seed(kind);
  }
  return text;
}

std::string noise(std::size_t size, unsigned seed) {
  std::minstd_rand random(seed + 1);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() >> 8);
  return bytes;
}

class Packed : public ServerTest {
 protected:
  Packed() { start({.memory_limit = kSmallCache}); }
  ~Packed() override {
    peer.reset();
    rig->stop_packing();
    checks::audit_released(rig->cache);
    checks::audit_books(rig->cache);
  }

  // Writes so many times the memory, letting the packer keep up. Returns the number of rows.
  unsigned fill(double memories, unsigned kind = 0, std::size_t size = 600) {
    const auto count =
        static_cast<unsigned>(memories * kSmallCache / static_cast<double>(size + 40));
    for (unsigned i = 0; i < count; ++i) {
      set(fmt::format("{}:{}", kind, i), row(i, kind, size));
      rig->pack();
    }
    return count;
  }
  bool is_packed(std::string_view key) {
    Store& store = rig->cache.store;
    const KeyHandle handle(store, store.writer(0), key, store.hash(key), rig->clock.now());
    return handle.item() != nullptr && handle.item()->packed();
  }
};

TEST_F(Packed, NothingIsWhileEverythingFits) {
  for (int round = 0; round < 3; ++round) fill(0.85);
  EXPECT_EQ(rig->stat("packed_items"), 0U);
}

TEST_F(Packed, SeveralTimesTheMemoryIsKeptAndAScanLeavesItSo) {
  for (const std::size_t size : {100, 600, 5000, 150'000}) {
    start({.memory_limit = kSmallCache});
    const unsigned count = fill(size == 100 ? 1.5 : 2.5, 0, size);
    const std::uint64_t packed = rig->stat("packed_items");
    for (unsigned i = 0; i < count; ++i) {
      const std::string key = fmt::format("0:{}", i);
      ASSERT_EQ(get(key), value_reply(key, row(i, 0, size))) << size;
      rig->pack();
    }
    EXPECT_GT(packed, count / 2);
    EXPECT_GE(rig->stat("packed_items"), packed);
  }
}

TEST_F(Packed, NoCommandCanTell) {
  const std::string value = row(7);
  const std::vector<std::string> requests{"gets {0}",
                                          "gat 50 {0}\r\nmg {0} t",
                                          "touch {0} 9",
                                          "mg {0} s v f c t h l",
                                          "mg {0} s",
                                          "me {0}",
                                          "lease-get {0}",
                                          "lease-wait 5 {0}",
                                          "append {0} 0 0 1\r\nx\r\nmg {0} v f t",
                                          "ms {0} 1 MP s\r\nx\r\nget {0}",
                                          "add {0} 0 0 1\r\nx",
                                          "incr {0} 1",
                                          "md {0} I\r\nmg {0} v",
                                          "md {0} x\r\nget {0}",
                                          "delete {0}\r\nlease-get {0}",
                                          "mg {0} v R500 u"};
  std::array<std::string, 2> replies;
  for (const bool packs : {false, true}) {
    start({.memory_limit = kSmallCache, .stale_for = 10s});
    for (std::size_t i = 0; i < requests.size(); ++i) {
      ask(fmt::format("ms k{} {} F77 T100 E{}\r\n{}\r\n", i, value.size(), 5000 + i, value));
    }
    ask("get k3\r\n");
    pass(5s);
    if (packs) fill(1.2);
    for (std::size_t i = 0; i < requests.size(); ++i) {
      const std::string key = fmt::format("k{}", i);
      ASSERT_EQ(is_packed(key), packs);
      replies[packs ? 1 : 0] += ask(fmt::format(fmt::runtime(requests[i] + "\r\n"), key));
    }
  }
  EXPECT_EQ(replies[1], replies[0]);
}

TEST_F(Packed, AnItemThatIsReadOftenStaysUnpackedUntilItCools) {
  fill(1.2);
  ASSERT_TRUE(is_packed("0:1"));
  for (int i = 0; i < 4; ++i) get("0:1");
  fill(0.3, 1);
  EXPECT_FALSE(is_packed("0:1"));
  pass(5s);
  fill(1, 1);
  EXPECT_TRUE(is_packed("0:1"));
}

TEST_F(Packed, RandomValuesAreLeftAlone) {
  for (unsigned i = 0; i < 20'000; ++i) {
    set(std::to_string(i), noise(600, i));
    rig->pack();
  }
  EXPECT_EQ(rig->stat("packed_items") + rig->stat("dictionaries"), 0U);
}

TEST_F(Packed, DictionariesFollowTheDataAndStayFewThoughOldItemsStay) {
  constexpr unsigned kKinds = 14;
  for (unsigned kind = 0; kind < kKinds; ++kind) {
    fill(1.3, kind);
    for (unsigned old = 0; old <= kind; ++old) {
      const std::string key = fmt::format("{}:8000", old);
      if (const std::string reply = get(key); reply != "END\r\n") {
        EXPECT_EQ(reply, value_reply(key, row(8000, old)));
      }
    }
    EXPECT_LE(rig->stat("dictionaries"), 8U);
  }
  EXPECT_GE(rig->stat("dictionary_changes"), kKinds - 3);
}

TEST_F(Packed, AFlushDropsEveryDictionary) {
  fill(1.5);
  ASSERT_EQ(rig->stat("dictionaries"), 1U);
  ask("flush_all\r\n");
  rig->maintain();
  rig->pack();
  EXPECT_EQ(rig->stat("dictionaries") + rig->stat("packed_items"), 0U);
}

TEST_F(Packed, ADamagedValueIsAMiss) {
  fill(1.2);
  for (const char* key : {"0:1", "0:2", "0:3"}) {
    Store& store = rig->cache.store;
    const KeyHandle handle(store, store.writer(0), key, store.hash(key), {});
    const std::string_view packed = handle.item()->value().bytes.substr(2);
    std::fill_n(const_cast<char*>(packed.data()), packed.size(), '\xff');
  }
  EXPECT_EQ(ask("get 0:1\r\nappend 0:2 0 0 1\r\nx\r\nlease-get 0:3\r\nmg 0:1\r\n"),
            "END\r\nNOT_STORED\r\nLVALUE 0:3 1 0 0\r\n\r\nEND\r\nEN\r\n");
  EXPECT_EQ(rig->stat("packed_damaged"), 3U);
}

TEST_F(Packed, AFullCacheRestartsWholeInTheSameMemory) {
  const unsigned count = fill(3);
  ASSERT_EQ(rig->stat("curr_items"), count);
  peer.reset();
  rig->stop_packing();
  const std::string image = checks::save_image(rig->background());
  EXPECT_LT(image.size(), kSmallCache * 11 / 10);
  start({.memory_limit = kSmallCache, .compress = false});
  ASSERT_TRUE(checks::load_image(rig->background(), image));
  for (unsigned i = 0; i < count; ++i) {
    const std::string key = fmt::format("0:{}", i);
    ASSERT_EQ(get(key), value_reply(key, row(i)));
  }
}

// The sample has a packed row, a packed value of several pieces, and a hold-off of a minute.
TEST_F(Packed, LoadsTheCommittedSampleOfFormat2) {
  const std::string path = MEMLEASE_SOURCE_DIR "/tests/unit/samples/format-2.saved";
  std::ifstream file(path, std::ios::binary);
  ASSERT_TRUE(
      checks::load_image(rig->background(), std::string(std::istreambuf_iterator<char>(file), {})));
  EXPECT_EQ(rig->stat("packed_items"), 2U);
  EXPECT_EQ(get("row"), value_reply("row", row(1)));
  EXPECT_EQ(get("large"), value_reply("large", row(2, 0, 150'000)));
  EXPECT_EQ(ask("add held 0 0 1\r\nv\r\n"), "NOT_STORED\r\n");
}

TEST(Codec, AnyValueComesBackAndNoDamageIsWorseThanAFailure) {
  std::mt19937 random(1);
  Encoder encoder;
  Decoder decoder;
  Buffer packed;
  Buffer unpacked;
  for (const std::size_t size : {200, 2047, 2048, 65'535, 65'536, 65'537, 131'072, 400'000}) {
    std::string value = row(1, 0, size).substr(0, size);
    if (size == 400'000) value.replace(196'608, 65'536, noise(65'536, 1));
    if (!encoder.pack(value, nullptr, 0, packed)) {
      EXPECT_EQ(size, 200U);
      continue;
    }
    ASSERT_TRUE(decoder.unpack(packed.bytes(), nullptr, unpacked));
    EXPECT_EQ(unpacked.bytes(), value);
    for (int i = 0; i < 20; ++i) {
      EXPECT_FALSE(
          decoder.unpack(packed.bytes().substr(0, random() % packed.size()), nullptr, unpacked));
    }
  }
}

}  // namespace
}  // namespace memlease::testing
