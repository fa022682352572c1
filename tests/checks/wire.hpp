#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The client's side of the three protocols. It shares no code with the server's.
namespace memlease::checks {

enum class Dialect : std::uint8_t { kText, kMeta, kBinary };

enum class Verb : std::uint8_t {
  kGet,
  kTouch,
  kLeaseGet,   // Not meta.
  kLeaseWait,  // Not meta.
  kSet,
  kAdd,
  kReplace,
  kAppend,
  kPrepend,
  kFill,  // Not meta.
  kDelete,
  kIncrement,
  kDecrement,
  kFlush,         // Not meta.
  kDeletePrefix,  // Text only.
};

struct Request {
  bool reads() const { return verb <= Verb::kLeaseWait; }
  bool puts() const { return verb >= Verb::kSet && verb <= Verb::kFill; }
  bool joins() const { return verb == Verb::kAppend || verb == Verb::kPrepend; }
  bool counts() const { return verb == Verb::kIncrement || verb == Verb::kDecrement; }
  bool has_quiet_form() const {
    return puts() || verb == Verb::kDelete || (verb == Verb::kGet && dialect != Dialect::kText);
  }
  bool meta() const { return dialect == Dialect::kMeta; }

  Verb verb = Verb::kGet;
  Dialect dialect = Dialect::kText;
  // A multiget is a run of requests, of which only the first opens and only the last closes.
  bool opens = true;
  bool closes = true;
  // It asks for no usual reply, and is followed by a no-op. For a get, a put or a delete.
  bool quiet = false;
  bool invalidate = false;  // The meta flags I
  bool empty = false;       // and x.
  std::uint32_t flags = 0;
  std::string_view key;
  std::string_view value;
  // The new lifetime, a classic delete's hold-off, or a flush's delay.
  std::optional<std::int64_t> exptime;
  std::optional<std::int64_t> create;   // The lifetime of an item that is made on a miss.
  std::optional<std::int64_t> recache;  // The meta flag R.
  // These are 0 if not given.
  std::uint64_t cas = 0;
  std::uint64_t own_cas = 0;
  std::uint64_t token = 0;
  std::uint64_t amount = 0;  // A counter's delta, or the milliseconds of a lease-wait.
  std::uint64_t initial = 0;
};

enum class Outcome : std::uint8_t {
  kOk,
  kNotFound,
  kExists,
  kNotStored,
  kHotMiss,
  kGrant,
  kNotNumeric,
  kTooLarge,
  kNoMemory,
};

struct Reply {
  Outcome outcome = Outcome::kOk;
  bool any_outcome = false;  // As after `noreply`, which silences them all.
  bool invalid = false;      // The meta flags X,
  bool won = false;          // W
  bool taken = false;        // and Z.
  std::uint32_t flags = 0;
  std::string_view value;
  std::uint64_t cas = 0;     // 0 if the protocol does not say.
  std::uint64_t number = 0;  // A counter, or a token.
  std::int64_t seconds_left = 0;
};

void encode(const Request& request, std::string& out);

// Takes the reply to `request` from the front of `input`, if all of it is there. Throws a Violation
// if it is malformed. The value is a view of the input.
std::optional<Reply> decode(const Request& request, std::string_view& input);

// For messages.
std::string describe(const Request& request);
std::string_view describe(Outcome outcome);

}  // namespace memlease::checks
