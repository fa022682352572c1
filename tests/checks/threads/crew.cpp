#include "threads/crew.hpp"

#include <future>
#include <thread>

#include "audit.hpp"
#include "pieces.hpp"
#include "violation.hpp"

namespace memlease::checks {
namespace {

constexpr Duration kNap = std::chrono::microseconds(20);

void work_in_background(const std::stop_token& stop, testing::Rig& rig, std::uint64_t seed) {
  Random random(seed);
  while (!stop.stop_requested()) {
    rig.clock.advance(std::chrono::milliseconds(10));
    if (random.one_in(50)) {
      rig.cache.store.set_memory_limit(rig.cache.options.memory_limit * random.between(1, 2));
      rig.cache.stats();
      rig.cache.hot_keys_report();
    }
    rig.maintain();
    std::this_thread::sleep_for(kNap);
  }
}

void pack_in_background(const std::stop_token& stop, testing::Rig& rig) {
  while (!stop.stop_requested()) {
    if (rig.packer().step(rig.clock.now()) != Packer::Outcome::kBusy)
      std::this_thread::sleep_for(kNap);
  }
  rig.stop_packing();
}

}  // namespace

Caller::Caller(testing::Rig& rig, std::size_t number, std::uint64_t seed)
    : thread(number),
      random(seed),
      dialect(number % 2 == 0 ? Dialect::kText : Dialect::kBinary),
      peer_(rig, number) {}

Reply Caller::call(Request request) {
  // Threads that share a core must still take turns often.
  if (random.one_in(64)) std::this_thread::sleep_for(kNap);
  request.dialect = dialect;
  std::string bytes;
  encode(request, bytes);
  const std::size_t split = request.value.size() > 1000 ? random.below(bytes.size()) : 0;
  received_ = peer_.ask(bytes.substr(0, split));
  received_ += peer_.ask(bytes.substr(split));
  while (peer_.waiting()) {
    std::this_thread::sleep_for(kNap);
    received_ += peer_.poll();
  }
  std::string_view input = received_;
  const std::optional<Reply> reply = decode(request, input);
  require(reply && input.empty(), "a reply is out of step");
  return *reply;
}

std::size_t Caller::pick_padding() { return random.below(random.one_in(8) ? 6000 : 100); }

// It turns between many small items and a few large ones.
void Caller::churn() {
  const bool small = ++churned_ / 1000 % 2 == 0;
  const std::string key = "churn:" + std::to_string(random.below(small ? 4000 : 400));
  if (random.one_in(4)) {
    const Reply reply = call({.verb = Verb::kGet, .key = key});
    if (reply.outcome == Outcome::kOk) read_pieces(key, reply.value);
    return;
  }
  const std::string value = make_piece(key, random.next(), small ? 0 : random.below(5000));
  call({.verb = Verb::kSet, .key = key, .value = value, .exptime = random.pick({0, 1, 3})});
}

void run_crew(testing::Rig& rig, Random& random, Tally& tally,
              const std::function<void(Caller&)>& work) {
  {
    const std::jthread background(work_in_background, std::ref(rig), random.next());
    rig.packs_eagerly = random.one_in(2);
    std::jthread packer;
    if (!random.one_in(3)) packer = std::jthread(pack_in_background, std::ref(rig));
    std::vector<std::future<void>> workers(rig.cache.options.threads);
    for (std::size_t thread = 0; thread < workers.size(); ++thread) {
      workers[thread] = std::async(std::launch::async, [&, thread, seed = random.next()] {
        Caller caller(rig, thread, seed);
        work(caller);
      });
    }
    for (std::future<void>& worker : workers) worker.get();
  }
  audit_released(rig.cache);
  audit_books(rig.cache);
  require(rig.stat("packed_damaged") == 0, "a packed value is damaged");
  tally["packed values read"] += rig.stat("packed_hits");
  tally["evictions"] += rig.stat("evictions");
  tally["bytes compacted"] += rig.stat("compacted_bytes");
}

}  // namespace memlease::checks
