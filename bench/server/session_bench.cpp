#include "workload.hpp"

namespace memlease::bench {
namespace {

// Bytes in to bytes out. The time is for each request.
void session(benchmark::State& state, Spelling spelling) {
  const auto thread = static_cast<std::size_t>(state.thread_index());
  const std::vector<std::string> inputs = pipelines(spelling, thread);
  testing::Peer peer(full_rig(), thread);
  Output output;
  std::size_t next = 0;
  while (state.KeepRunningBatch(kDepth)) {
    // Input from a socket has just been written, so it is in the cache.
    const std::string& coming = inputs[(next + 1) % inputs.size()];
    for (std::size_t at = 0; at < coming.size(); at += kCacheLine) prefetch_for_read(&coming[at]);
    peer.session().run(inputs[next++ % inputs.size()], output, {});
    output.consume(output.size());
  }
  state.SetItemsProcessed(state.iterations());
}

BENCHMARK_CAPTURE(session, text, Spelling::kText)->ThreadRange(1, 2)->UseRealTime();
BENCHMARK_CAPTURE(session, meta, Spelling::kMeta)->UseRealTime();
BENCHMARK_CAPTURE(session, binary, Spelling::kBinary)->UseRealTime();

}  // namespace
}  // namespace memlease::bench
