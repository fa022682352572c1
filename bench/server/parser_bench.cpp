#include "protocol/binary_parser.hpp"
#include "protocol/text_parser.hpp"
#include "workload.hpp"

namespace memlease::bench {
namespace {

void parse(benchmark::State& state, Spelling spelling) {
  const std::vector<std::string> inputs = pipelines(spelling, 1);
  const ParseLimits limits{.max_buffered_value = 1024};
  text::Parser parser;
  Batch batch;
  std::size_t next = 0;
  while (state.KeepRunningBatch(kDepth)) {
    const std::string& input = inputs[next++ % 1024];
    batch.clear();
    benchmark::DoNotOptimize(spelling == Spelling::kBinary ? binary::parse(input, limits, batch)
                                                           : parser.parse(input, limits, batch));
  }
}

// Its threads share nothing, so this shows how well the machine itself scales.
BENCHMARK_CAPTURE(parse, text, Spelling::kText)->ThreadRange(1, 2)->UseRealTime();
BENCHMARK_CAPTURE(parse, meta, Spelling::kMeta);
BENCHMARK_CAPTURE(parse, binary, Spelling::kBinary);

}  // namespace
}  // namespace memlease::bench
