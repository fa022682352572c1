#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

namespace memlease {

using Duration = std::chrono::microseconds;

// Time since the clock started. It never runs backwards, whatever the wall clock does.
using Time = Duration;
inline constexpr Time kNever = Time::max();

// What work that may have to wait returns: nothing once it is done, and otherwise the time at which
// to try it again, unless woken before.
using Pause = std::optional<Time>;
inline constexpr Pause kDone;

class Clock {
 public:
  virtual ~Clock() = default;
  virtual Time now() const = 0;
  virtual Duration unix_now() const = 0;
  // Jumps ahead, for tests.
  virtual void advance(Duration by) = 0;

  // The Unix time, in whole seconds, at which `time` falls.
  std::int64_t to_unix_seconds(Time time) const;
};

// The machine's clock. It keeps counting while the machine is suspended.
class SystemClock final : public Clock {
 public:
  SystemClock();
  Time now() const override;
  Duration unix_now() const override;
  void advance(Duration by) override { skipped_ += by.count(); }

 private:
  Duration start_;
  std::atomic<Duration::rep> skipped_ = 0;
};

// Stands still until it is advanced.
class ManualClock final : public Clock {
 public:
  explicit ManualClock(Duration unix_start = std::chrono::seconds(1'800'000'000))
      : unix_start_(unix_start) {}
  Time now() const override { return Time(now_.load()); }
  Duration unix_now() const override { return unix_start_ + now(); }
  void advance(Duration by) override { now_ += by.count(); }

 private:
  Duration unix_start_;
  std::atomic<Duration::rep> now_ = 0;
};

inline std::int64_t whole_seconds(Duration duration) {
  return std::chrono::floor<std::chrono::seconds>(duration).count();
}

// Rounded up; -1 for kNever.
inline std::int64_t seconds_until(Time time, Time now) {
  if (time == kNever) return -1;
  return std::chrono::ceil<std::chrono::seconds>(std::max(time, now) - now).count();
}

inline double fractional_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

}  // namespace memlease
