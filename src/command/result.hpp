#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "base/value.hpp"

namespace memlease {

// Clients parse this to choose features, so it names the memcached release that we match.
inline constexpr std::string_view kMemcachedVersion = "1.6.45";

inline constexpr std::uint64_t kHotMissToken = 1;

enum class Status : std::uint8_t {
  kOk,
  kNotFound,
  kExists,
  kNotStored,
  kLease,  // A miss that carries `Result::token`.
  kAuthContinue,
  kNotNumeric,
  kTooLarge,
  kNoMemory,
  kNoMemoryForStats,
  kHoldOffNotKept,
  kFlushForbidden,
  kUnauthenticated,
  kAuthFailed,
  kAuthTooLong,
  kUnknownCommand,
  kBadFormat,
  kBadData,
  kBadExptime,
  kBadDelta,
  kBadDelete,
  kBadFlag,
  kBadFlagValue,
  kBadKeyEncoding,
  kBadPutMode,
  kBadArithmeticMode,
  kBadArithmeticFlag,
  kDuplicateFlag,
  kTooManyFlags,
  kOpaqueTooLong,
  kNotThisProtocol,  // Gets no reply.
};

inline bool is_error(Status status) {
  using enum Status;
  return status != kOk && status != kNotFound && status != kExists && status != kNotStored &&
         status != kLease && status != kAuthContinue;
}

// An error in memcached's words, without a line end.
std::string_view error_text(Status status);

// Names and values, as in a reply to `stats`.
using Report = std::vector<std::pair<std::string, std::string>>;

// What came of a command. Only `status` is always set.
struct Result {
  Status status = Status::kOk;
  bool has_value = false;  // The reply should carry `value`.
  bool packed = false;     // `value` is yet to be unpacked. No reply sees this.
  std::uint32_t flags = 0;
  Value value;
  std::uint64_t cas = 0;
  std::uint64_t number = 0;  // A counter's new value.
  std::uint64_t token = 0;

  // Set for commands with kMeta alone.
  std::int64_t seconds_left = -1;  // -1 is for ever.
  std::int64_t seconds_idle = 0;
  std::size_t footprint = 0;
  bool was_fetched = false;
  bool invalid = false;
  bool won_refresh = false;
  bool refresh_taken = false;

  const Report* report = nullptr;
};

}  // namespace memlease
