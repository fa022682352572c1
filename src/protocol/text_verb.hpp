#pragma once

#include <cstdint>

#include "base/bytes.hpp"
#include "command/command.hpp"

namespace memlease::text {

// Command::verb in the text protocol: the shape of the reply.
enum Verb : std::uint8_t {
  kOk,
  kGet,
  kGets,
  kStore,
  kDelete,
  kTouch,
  kArithmetic,
  kVersion,
  kStats,
  kSilent,
  kMetaGet,
  kMetaSet,
  kMetaDelete,
  kMetaArithmetic,
  kMetaDebug,
  kMetaNoop,
};

inline bool is_meta_verb(std::uint8_t verb) {
  return verb == kMetaGet || verb == kMetaSet || verb == kMetaDelete || verb == kMetaArithmetic ||
         verb == kMetaDebug || verb == kMetaNoop;
}

inline bool parse_exptime(std::string_view word, std::int64_t& exptime) {
  if (!parse_number(word, exptime)) return false;
  exptime = normal_exptime(exptime);
  return true;
}

// The size that a storage command declares.
inline bool parse_body_size(std::string_view word, std::uint32_t& size) {
  return parse_number(word, size) && size <= INT32_MAX - 2;
}

// Makes a command do nothing but report an error.
inline void reject(Command& command, Status fault) {
  command.op = Op::kNoop;
  command.fault = fault;
}

}  // namespace memlease::text
