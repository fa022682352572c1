#include "threads/histories.hpp"

#include "pieces.hpp"
#include "threads/crew.hpp"
#include "threads/linearize.hpp"
#include "violation.hpp"

namespace memlease::checks {
namespace {

constexpr std::size_t kRacingThreads = std::tuple_size_v<History>;
constexpr std::size_t kCallsPerThread = 6000;
// The last is seldom used, so that it grows cold enough to evict.
constexpr auto kKeys = std::to_array<std::string_view>({"key:0", "key:1", "key:2", "key:3"});

using Histories = std::array<History, kKeys.size()>;

class Recorder {
 public:
  Recorder(Caller& caller, Histories& histories) : caller_(caller), histories_(histories) {}

  void call_once() {
    using enum Verb;
    Random& random = caller_.random;
    if (random.one_in(2000)) return flush();
    const std::size_t key = random.one_in(100) ? kKeys.size() - 1 : random.below(kKeys.size() - 1);
    Request request{.verb = random.pick({kGet, kGet, kGet, kSet, kSet, kAdd, kAppend, kDelete}),
                    .key = kKeys[key]};
    Event event{};
    std::string value;
    if (request.puts()) {
      event.value = ++pieces_ * kRacingThreads + caller_.thread;
      request.value = value = make_piece(request.key, event.value, caller_.pick_padding());
    }
    if (request.verb == kSet && random.one_in(2)) {
      request.cas = last_read_[key].cas;
      event.compared = last_read_[key].value;
    }
    const Reply reply = timed_call(request, event);
    if (request.verb == kGet && reply.outcome == Outcome::kOk) {
      for (const std::uint64_t piece : read_pieces(request.key, reply.value)) {
        event.value = with_piece(event.value, piece);
      }
      last_read_[key] = {event.value, reply.cas};
    }
    histories_[key][caller_.thread].push_back(event);
  }

 private:
  struct Read {
    Digest value = 0;
    std::uint64_t cas = 0;
  };

  void flush() {
    const Request by_prefix{.verb = Verb::kDeletePrefix, .key = "key:"};
    Event event{};
    timed_call(caller_.dialect == Dialect::kText ? by_prefix : Request{Verb::kFlush}, event);
    for (History& history : histories_) history[caller_.thread].push_back(event);
  }

  Reply timed_call(const Request& request, Event& event) {
    event.verb = request.verb;
    event.start = std::chrono::steady_clock::now();
    const Reply reply = caller_.call(request);
    event.end = std::chrono::steady_clock::now();
    event.outcome = reply.outcome;
    return reply;
  }

  Caller& caller_;
  Histories& histories_;
  std::array<Read, kKeys.size()> last_read_;
  std::uint64_t pieces_ = 0;
};

}  // namespace

std::uint64_t play_history_round(std::uint64_t seed, Tally& tally) {
  Random random(seed);
  const bool evicts = seed % 2 == 0;
  testing::Rig rig({.memory_limit = 384 * 1024,
                    .max_item_size = 192 * 1024,
                    .threads = kRacingThreads,
                    .may_evict = evicts,
                    .seed = seed});
  Histories histories;
  run_crew(rig, random, tally, [&](Caller& caller) {
    Recorder recorder(caller, histories);
    for (std::size_t calls = 0; calls < kCallsPerThread; calls += 2) {
      recorder.call_once();
      caller.churn();
    }
  });
  for (std::size_t key = 0; key < kKeys.size(); ++key) {
    require(is_linearizable(histories[key], evicts), "no order explains what was seen of {}",
            kKeys[key]);
  }
  return kRacingThreads * kCallsPerThread;
}

}  // namespace memlease::checks
