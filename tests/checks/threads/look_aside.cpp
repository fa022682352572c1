#include "threads/look_aside.hpp"

#include <array>
#include <atomic>
#include <thread>

#include "pieces.hpp"
#include "threads/crew.hpp"
#include "violation.hpp"

namespace memlease::checks {
namespace {

constexpr std::size_t kClientThreads = 5;
constexpr std::size_t kStepsPerThread = 1500;

struct Row {
  std::string key;
  std::atomic<std::uint64_t> version = 0;
  std::atomic<std::uint64_t> acknowledged = 0;  // The cache has been told of this version.
  std::atomic<std::size_t> fills = 0;           // Under way.
};

void update(Caller& caller, Row& row) {
  const std::uint64_t version = ++row.version;
  Request request{.verb = Verb::kDelete, .key = row.key};
  if (caller.random.one_in(50)) {
    request = caller.dialect == Dialect::kText
                  ? Request{.verb = Verb::kDeletePrefix, .key = row.key}
                  : Request{.verb = Verb::kFlush};
  }
  caller.call(request);
  for (std::uint64_t known = row.acknowledged; known < version;) {
    if (row.acknowledged.compare_exchange_weak(known, version)) break;
  }
}

// The value grows old between the query and the fill.
void fill(Caller& caller, Row& row, Request request, std::size_t max_fills) {
  const std::size_t fills = ++row.fills;
  require(fills <= max_fills, "{} readers of {} query the database at once", fills, row.key);
  const std::string value = make_piece(row.key, row.version, caller.pick_padding());
  if (caller.random.one_in(4)) update(caller, row);
  if (caller.random.one_in(4)) std::this_thread::sleep_for(std::chrono::microseconds(20));
  --row.fills;
  request.key = row.key;
  request.value = value;
  caller.call(request);
}

void read(Caller& caller, Row& row, bool automatic) {
  const std::uint64_t floor = row.acknowledged;
  const Verb verb =
      automatic ? Verb::kGet : caller.random.pick({Verb::kLeaseGet, Verb::kLeaseWait});
  const Reply reply = caller.call({.verb = verb, .key = row.key, .amount = 100'000});
  if (reply.outcome == Outcome::kOk) {
    const std::uint64_t version = read_pieces(row.key, reply.value).front();
    require(version >= floor, "{} is at version {}, after the delete for {}", row.key, version,
            floor);
  } else if (reply.outcome == Outcome::kGrant) {
    fill(caller, row, {.verb = Verb::kFill, .token = reply.number}, LeaseRules().max_fills);
  } else if (automatic) {
    fill(caller, row, {.verb = caller.random.pick({Verb::kSet, Verb::kAdd})}, kClientThreads);
  }
}

}  // namespace

std::uint64_t play_look_aside_round(std::uint64_t seed, Tally& tally) {
  Random random(seed);
  const bool automatic = seed % 2 == 0;
  CacheOptions options{.memory_limit = 512 * 1024,
                       .max_item_size = 256 * 1024,
                       .threads = kClientThreads,
                       .seed = seed,
                       .leases = {.timeout = std::chrono::hours(1000)},
                       .stale_for = std::chrono::seconds(random.below(2))};
  if (automatic) options.auto_lease_patterns = {"row:"};
  testing::Rig rig(options);

  std::array<Row, 2> rows{{{"row:0"}, {"row:1"}}};
  run_crew(rig, random, tally, [&](Caller& caller) {
    for (std::size_t step = 0; step < kStepsPerThread; ++step) {
      Row& row = rows[caller.random.below(rows.size())];
      caller.random.one_in(5) ? update(caller, row) : read(caller, row, automatic);
      caller.churn();
    }
  });
  require(rig.stat("curr_leases") == 0, "a lease has leaked");
  tally["waits"] += rig.stat("lease_waits");
  tally["fills stored"] += rig.stat("lease_fills");
  tally["fills refused"] += rig.stat("lease_fills_refused");
  return 2 * kClientThreads * kStepsPerThread;
}

}  // namespace memlease::checks
