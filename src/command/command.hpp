#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "command/result.hpp"

namespace memlease {

inline constexpr std::size_t kMaxKeySize = 250;

// Any negative lifetime is -1. Some clients, such as libmemcached, send one as 32 unsigned bits.
inline std::int64_t normal_exptime(std::int64_t exptime) {
  constexpr std::int64_t kWrap = std::int64_t{1} << 32;
  constexpr std::int64_t kMostNegative = 30 * 24 * 3600;
  return exptime < 0 || (exptime >= kWrap - kMostNegative && exptime < kWrap) ? -1 : exptime;
}

// What a request asks for, whichever protocol spelled it.
enum class Op : std::uint8_t {
  kGet,  // Also touch and the meta get.
  kLeaseGet,
  kLeaseWait,
  kInspect,
  kPut,
  kDelete,
  kArithmetic,
  kNoop,  // Runs nothing. Its reply is `Command::fault`, or the protocol's fixed answer.
  kVersion,
  kFlush,
  kStats,  // `value` names the report.
  kAdmin,  // `value` is a whole line of the text protocol.
  kSaslList,
  kSaslStart,
  kSaslStep,
};

enum class Mode : std::uint8_t {
  kSet,
  kAdd,
  kReplace,
  kAppend,
  kPrepend,
  kFill,  // lease-set
  kIncrement,
  kDecrement,
};

// A request for one key, or for none. A multiget is a list of commands. Views point into the input.
struct Command {
  enum Option : std::uint32_t {
    kTouch = 1U << 0,       // `exptime` replaces an existing item's lifetime.
    kCompare = 1U << 1,     // `cas` must match; for a get, a match omits the value.
    kOwnCas = 1U << 2,      // What this writes gets `new_cas`.
    kCreate = 1U << 3,      // A missing item is made, with `create_exptime`.
    kRecache = 1U << 4,     // Win the right to refresh an item that ends within `recache_exptime`.
    kInvalidate = 1U << 5,  // Mark invalid instead of deleting or refusing.
    kEmpty = 1U << 6,       // A delete leaves an empty value.
    kNoValue = 1U << 7,     // The reply carries no value.
    kNoBump = 1U << 8,      // Does not count as a use of the item.
    kMeta = 1U << 9,        // Sees placeholders and invalid items.
    kQuiet = 1U << 10,      // The protocol leaves out its usual reply.
    kInList = 1U << 11,     // One key of a multiget.
    kEndsList = 1U << 12,   // The last command of a multiget.
    kBase64Key = 1U << 13,  // The key was sent, and is echoed, in base64.
    kCloses = 1U << 14,     // The connection closes after the reply.
    kBodyFollows = 1U << 15,  // `body_size` bytes of value follow, and are not in `value`.
    kWantsAges = 1U << 19,    // The reply needs `seconds_left` or `seconds_idle`.
    // Meta flags act in the order that they are written.
    kReportBeforeTouch = 1U << 16,
    kReportBeforeCreate = 1U << 17,
    kRecacheBeforeTouch = 1U << 18,
  };

  bool has(std::uint32_t option) const { return (options & option) != 0; }
  bool is(std::same_as<Op> auto... ops) const { return ((op == ops) || ...); }
  bool is_read() const { return is(Op::kGet, Op::kLeaseGet, Op::kLeaseWait); }
  bool is_sasl() const { return is(Op::kSaslList, Op::kSaslStart, Op::kSaslStep); }
  bool has_key() const {
    return is_read() || is(Op::kInspect, Op::kPut, Op::kDelete, Op::kArithmetic);
  }
  bool has_more_keys() const { return (options & (kInList | kEndsList)) == kInList; }

  Op op = Op::kNoop;
  Mode mode = Mode::kSet;
  std::uint8_t verb = 0;       // The protocol's own name for the request, to shape its reply.
  Status fault = Status::kOk;  // What was wrong with the request.
  std::uint32_t options = 0;
  std::string_view key;
  std::string_view value;
  std::string_view echo;  // What the protocol needs again for the reply.
  std::uint64_t hash = 0;
  std::uint32_t end = 0;  // Where this ends in the input.
  std::uint32_t body_size = 0;
  std::uint32_t flags = 0;
  std::uint32_t wait_ms = 0;  // Of a lease-wait.

  // Times as memcached spells them: seconds from now, or a Unix time, with -1 for any negative one.
  std::uint32_t hold_off = 0;
  std::uint32_t flush_delay = 0;
  std::int64_t exptime = 0;
  std::int64_t create_exptime = 0;
  std::int64_t recache_exptime = 0;

  std::uint64_t cas = 0;
  std::uint64_t new_cas = 0;
  std::uint64_t token = 0;  // Of a fill.
  std::uint64_t delta = 0;
  std::uint64_t initial = 0;
};

}  // namespace memlease
