#include "base/clock.hpp"

#include <ctime>

namespace memlease {
namespace {

Duration read_clock(clockid_t id) {
  timespec time{};
  clock_gettime(id, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec / 1000);
}

}  // namespace

std::int64_t Clock::to_unix_seconds(Time time) const {
  return whole_seconds(unix_now() + (time - now()));
}

SystemClock::SystemClock() : start_(read_clock(CLOCK_BOOTTIME)) {}

Time SystemClock::now() const {
  return read_clock(CLOCK_BOOTTIME) - start_ + Duration(skipped_.load());
}

Duration SystemClock::unix_now() const {
  return read_clock(CLOCK_REALTIME) + Duration(skipped_.load());
}

}  // namespace memlease
