#include "packing/packer_thread.hpp"

#include <ctime>

namespace memlease {
namespace {

using std::chrono::milliseconds;

constexpr Duration kSlice = std::chrono::microseconds(400);  // A worker may share the core.
constexpr double kShareOfOthers = 0.25;
// If it could pack only a fifth of what is written, that would gain fewer items than its CPU is
// worth. It then does just enough to notice when the writes slow down.
constexpr double kOutrunBy = 5;
constexpr double kShareWhenOutrun = 0.03;
constexpr Duration kLoadWindow = milliseconds(20);
// With nothing to do it rests for twice as long each time, and then sleeps until a writer needs
// room.
constexpr Duration kShortestRest = milliseconds(1);
constexpr Duration kLongestRest = milliseconds(8);
constexpr Duration kLongestSleep = milliseconds(1000);
constexpr Duration kFruitlessRest = milliseconds(20);

Duration cpu_time(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec / 1000);
}

}  // namespace

PackerThread::PackerThread(Store& store, Packing& packing, const Packer::Options& options,
                           const Clock& clock, std::size_t working_cores)
    : store_(store),
      packing_(packing),
      clock_(clock),
      busy_load_(0.5 * static_cast<double>(working_cores)),
      packer_(store, packing, options),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

Packer::Outcome PackerThread::work_briefly() {
  Time now = clock_.now();
  for (const Time end = now + kSlice;;) {
    const Packer::Outcome outcome = packer_.step(now);
    now = clock_.now();
    if (outcome != Packer::Outcome::kBusy || now >= end) return outcome;
  }
}

void PackerThread::measure(Duration own_cpu) {
  const Time now = clock_.now();
  if (now < measured_.time + kLoadWindow) return;
  const Reading before =
      std::exchange(measured_, {now, own_cpu, cpu_time(CLOCK_PROCESS_CPUTIME_ID) - own_cpu,
                                packer_.attempts(), store_.fullness().evictions});
  const double seconds = fractional_seconds(now - before.time);
  others_load_ =
      (others_load_ + fractional_seconds(measured_.others_cpu - before.others_cpu) / seconds) / 2;
  if (measured_.attempts == before.attempts) return;
  const double seconds_each = fractional_seconds(own_cpu - before.own_cpu) /
                              static_cast<double>(measured_.attempts - before.attempts);
  const auto evicted = static_cast<double>(measured_.evictions - before.evictions);
  needed_load_ = (needed_load_ + evicted / seconds * seconds_each) / 2;
}

Duration PackerThread::rest_owed_for(Duration spent) const {
  if (others_load_ <= busy_load_) return {};
  const bool outrun = needed_load_ > kOutrunBy * kShareOfOthers * others_load_;
  const double own_load = (outrun ? kShareWhenOutrun : kShareOfOthers) * others_load_;
  return std::chrono::duration_cast<Duration>(spent * (1 / own_load - 1));
}

void PackerThread::run(const std::stop_token& stop) {
  Duration own_cpu{};
  Duration idle_rest{};
  while (!stop.stop_requested()) {
    const Packer::Outcome outcome = work_briefly();
    const Duration before = std::exchange(own_cpu, cpu_time(CLOCK_THREAD_CPUTIME_ID));
    const Duration spent = own_cpu - before;
    packing_.cpu_microseconds.set(static_cast<std::uint64_t>(own_cpu.count()));

    const bool worked = outcome == Packer::Outcome::kBusy || spent >= kSlice / 4;
    idle_rest = worked ? kShortestRest : std::clamp(2 * idle_rest, kShortestRest, kLongestRest);
    Duration rest = outcome == Packer::Outcome::kBusy   ? Duration()
                    : outcome == Packer::Outcome::kIdle ? idle_rest
                                                        : kFruitlessRest;
    measure(own_cpu);
    rest = std::max(rest, rest_owed_for(spent));
    if (rest > kLongestRest) packer_.pause();
    rest > Duration::zero() ? std::this_thread::sleep_for(rest) : std::this_thread::yield();
    if (outcome == Packer::Outcome::kIdle && idle_rest == kLongestRest) {
      store_.room_needed().sleep_until_rung(kLongestSleep, stop);
    }
  }
  packer_.pause();
}

}  // namespace memlease
