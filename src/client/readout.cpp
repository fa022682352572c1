#include "readout.hpp"

#include <array>
#include <atomic>

#include "memlease/key.hpp"

namespace memlease::client {
namespace {

// Fresh memory costs a page fault for each 4 KB, which is more than receiving those bytes does. So
// readouts are kept for later reads. They are in slots with no lock, which fork() cannot harm.
constinit std::array<std::atomic<Readout*>, 16> spares{};

constexpr std::size_t kAlwaysKeptBytes = 256 << 10;
constexpr std::size_t kMostKeptBytes = 32 << 20;
constexpr unsigned kMostRoomyReads = 1000;

ReadoutPtr take_spare() {
  for (std::atomic<Readout*>& slot : spares) {
    if (slot.load(std::memory_order_relaxed) == nullptr) continue;
    if (Readout* spare = slot.exchange(nullptr)) return ReadoutPtr(spare);
  }
  return ReadoutPtr(new Readout);
}

// A large readout is kept only while reads go on needing much of it.
bool is_worth_keeping(Readout& readout) {
  const std::size_t held = readout.inbox.capacity() + readout.key_bytes.capacity() +
                           readout.lookups.capacity() * sizeof(Lookup);
  const std::size_t used =
      readout.inbox.size() + readout.key_bytes.size() + readout.lookups.size() * sizeof(Lookup);
  const bool is_roomy = held > kAlwaysKeptBytes && used < held / 4;
  readout.roomy_reads = is_roomy ? readout.roomy_reads + 1 : 0;
  return held <= kMostKeptBytes && readout.roomy_reads < kMostRoomyReads;
}

}  // namespace

void ReadoutRecycler::operator()(Readout* readout) const noexcept {
  if (is_worth_keeping(*readout)) {
    readout->lookups.clear();
    readout->inbox.clear();
    readout->key_bytes.clear();
    readout->error.clear();
    for (std::atomic<Readout*>& slot : spares) {
      Readout* none = nullptr;
      if (slot.compare_exchange_strong(none, readout)) return;
    }
  }
  delete readout;
}

ReadoutPtr Readout::of(std::span<const std::string_view> keys) {
  ReadoutPtr readout = take_spare();
  readout->lookups.reserve(keys.size());
  for (const std::string_view key : keys) {
    check_key(key);
    readout->lookups.emplace_back().key = key;
  }
  return readout;
}

void Readout::own_keys() {
  for (const Lookup& lookup : lookups) key_bytes += lookup.key;
  const char* next = key_bytes.data();
  for (Lookup& lookup : lookups) {
    lookup.key = {next, lookup.key.size()};
    next += lookup.key.size();
  }
}

}  // namespace memlease::client
