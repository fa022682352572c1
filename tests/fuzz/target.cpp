#include "target.hpp"

#include <sys/prctl.h>

#include <string>

#include "audit.hpp"
#include "violation.hpp"

namespace memlease::fuzz {
namespace {

// No input can name this key: none sends a '~', and it is too long for base64.
const std::string bystander(200, '~');
constexpr std::string_view kBystanderValue = "untouched";

CacheOptions options_for(unsigned features) {
  const auto has = [&](unsigned bit) { return (features >> bit & 1) != 0; };
  CacheOptions options{.memory_limit = 256 * 1024,
                       .max_item_size = 128 * 1024,
                       .threads = 2,
                       .may_evict = !has(0),
                       .use_cas = !has(1),
                       .track_sizes = true};
  if (has(2)) options.stale_for = std::chrono::seconds(5);
  if (has(3)) options.gutter_ttl = std::chrono::seconds(10);
  if (has(4)) options.auto_lease_patterns = {""};
  if (has(5)) options.flush_enabled = options.dump_enabled = options.watch_enabled = false;
  return options;
}

}  // namespace

unsigned take_byte(std::string_view& input) {
  if (input.empty()) return 0;
  const auto byte = static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  return byte;
}

Target::Target(unsigned features, Duration unix_start) : Rig(options_for(features), unix_start) {
  packs_eagerly = true;
}

void Target::populate() {
  testing::Peer(*this).ask(
      fmt::format("set {} 0 0 {}\r\n{}\r\n"
                  "set a 1 0 5\r\nhello\r\nset b 0 2 2\r\n41\r\nset c 0 0 3000\r\n{}\r\n"
                  "mg d N30\r\nms e 1\r\n7\r\nmd e I\r\nset f 0 0 1\r\nx\r\ndelete f 3\r\n",
                  bystander, kBystanderValue.size(), kBystanderValue, std::string(3000, 'c')));
}

void Target::pack_some() {
  testing::Peer peer(*this);
  std::string row;
  for (int i = 0; i < 20; ++i) row += fmt::format("\"field{}\": {}, ", i, i * i);
  peer.ask(fmt::format("set g 0 0 {}\r\n{}\r\n", row.size(), row));
  for (int i = 0; i < 100; ++i) {
    peer.ask(fmt::format("set ~{} 0 0 {}\r\n{}{:5}\r\n", i, row.size() + 5, row, i));
  }
  pack();
}

void Target::audit_memory() {
  stop_packing();
  checks::audit_released(cache);
  checks::audit_books(cache);
}

void Target::audit() {
  audit_memory();
  for (std::size_t shard = 0; shard < cache.store.shard_count(); ++shard) {
    cache.store.visit_slice(shard, 0, 1, clock.now(), [](const Item& item, std::uint64_t) {
      checks::require(item.key() != bystander || item.value().bytes == kBystanderValue,
                      "a write reached a key that it did not name");
    });
  }
  clock.advance(cache.options.leases.timeout);
  maintain();
  checks::require(cache.leases.counts().open == 0, "a lease outlived its timeout");
}

}  // namespace memlease::fuzz

// Clearing a huge page for each input would take most of the time.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  memlease::fuzz::run({reinterpret_cast<const char*>(data), size});
  return 0;
}
