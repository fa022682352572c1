#include <random>

#include "workload.hpp"

namespace memlease::bench {
namespace {

// Runs `act(executor, client, command)` on prefetched batches of random keys from a range.
template <typename Act>
void on_random_keys(benchmark::State& state, testing::Rig& rig, std::uint64_t first_id, Op op,
                    Act act) {
  const auto thread = static_cast<std::size_t>(state.thread_index());
  std::mt19937_64 random(thread);
  std::string keys;
  for (std::size_t i = 0; i < kKeys; ++i) keys += key_for(first_id + random() % kKeys);
  const std::size_t key_size = keys.size() / kKeys;

  testing::Peer peer(rig, thread);
  Client client{.waker = peer};
  Executor& executor = rig.context(thread).executor;
  Prefetcher prefetcher(rig.cache.store);
  std::vector<Command> batch(kDepth, {.op = op, .value = kValue, .body_size = kValue.size()});
  std::size_t next = 0;
  while (state.KeepRunningBatch(kDepth)) {
    for (Command& command : batch) {
      command.key = std::string_view(keys).substr(next++ % kKeys * key_size, key_size);
    }
    executor.begin();
    prefetcher.clear();
    prefetcher.add(batch);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      prefetcher.reach(i);
      act(executor, client, batch[i]);
    }
    client.unsent_grants.clear();
  }
  state.SetItemsProcessed(state.iterations());
}

Result execute(Executor& executor, Client& client, const Command& command) {
  Result result;
  const auto reply = [&](const Result& answer) { result = answer; };
  std::ignore = executor.execute({{&command, 1}, client, reply});
  return result;
}

void store(benchmark::State& state, Op op, std::uint64_t first_id) {
  on_random_keys(state, full_rig(), first_id, op, execute);
}

void store_evicting_insert(benchmark::State& state) {
  static testing::Rig small({.memory_limit = 8 << 20, .threads = 2});
  on_random_keys(state, small, 0, Op::kPut, execute);
}

// A miss, its grant, the fill, and the delete that makes the next read miss.
void lease_cycle(benchmark::State& state) {
  on_random_keys(state, full_rig(), 2 * kKeys, Op::kLeaseGet,
                 [](Executor& executor, Client& client, Command command) {
                   command.token = execute(executor, client, command).token;
                   command.op = Op::kPut;
                   command.mode = Mode::kFill;
                   execute(executor, client, command);
                   command.op = Op::kDelete;
                   execute(executor, client, command);
                 });
}

BENCHMARK_CAPTURE(store, hit, Op::kGet, 0)->ThreadRange(1, 2)->UseRealTime();
BENCHMARK_CAPTURE(store, miss, Op::kGet, kKeys)->ThreadRange(1, 2)->UseRealTime();
BENCHMARK_CAPTURE(store, overwrite, Op::kPut, 0)->ThreadRange(1, 2)->UseRealTime();
BENCHMARK_CAPTURE(store, lease_hit, Op::kLeaseGet, 0)->ThreadRange(1, 2)->UseRealTime();
BENCHMARK(store_evicting_insert)->ThreadRange(1, 2)->UseRealTime();
BENCHMARK(lease_cycle)->ThreadRange(1, 2)->UseRealTime();

}  // namespace
}  // namespace memlease::bench
