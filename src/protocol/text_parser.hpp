#pragma once

#include <string_view>

#include "base/words.hpp"
#include "protocol/batch.hpp"

namespace memlease::text {

// Parses the classic, meta and lease commands. A multiget is taken as it comes, so it has no limit.
class Parser {
 public:
  static constexpr std::size_t kMaxLine = 2048;
  // What follows a value.
  static constexpr std::string_view kBodyEnd = "\r\n";

  std::size_t parse(std::string_view input, const ParseLimits& limits, Batch& batch);

  // Forgets all that was parsed after `command`. The next input starts at its end.
  void rewind_to_after(const Command& command);
  // Whether it has stopped part of the way through a multiget.
  bool in_list() const { return state_ != State::kBetweenRequests; }

 private:
  enum class State : std::uint8_t { kBetweenRequests, kInList, kSkippingLine };

  struct Line {
    const char* input;  // The start of all the input,
    const char* limit;  // and its end.
    std::string_view text;
    const char* next;  // Null if the line has not ended yet.

    std::uint32_t offset(const char* place) const {
      return static_cast<std::uint32_t>(place - input);
    }
  };

  // These return where parsing goes on, or null if more input is needed first.
  const char* parse_request(const Line& line, const ParseLimits& limits, Batch& batch);
  const char* begin_list(const Line& line, Words& words, const ParseLimits& limits, Batch& batch);
  const char* parse_keys(const Line& line, Words& words, const ParseLimits& limits, Batch& batch);
  const char* fail_line(const Line& line, Status fault, Batch& batch);
  Command& add_list_command(Batch& batch) const;

  State state_ = State::kBetweenRequests;
  // What the keys of the current multiget share.
  Op list_op_ = Op::kGet;
  std::uint8_t list_verb_ = 0;
  std::uint32_t list_options_ = 0;
  std::int64_t list_exptime_ = 0;
  std::uint32_t list_wait_ms_ = 0;
};

}  // namespace memlease::text
