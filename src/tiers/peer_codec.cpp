#include "tiers/peer_codec.hpp"

#include <fmt/core.h>

#include "base/encoding.hpp"
#include "base/words.hpp"
#include "command/command.hpp"

namespace memlease::peer {
namespace {

constexpr std::size_t kMaxLine = 512;

std::optional<std::string> line_for(std::string_view verb, std::string_view key,
                                    std::string_view flags) {
  if (key.find_first_of(std::string_view(" \r\n\0", 4)) == key.npos) {
    return fmt::format("{} {}{}\r\n", verb, key, flags);
  }
  const std::string encoded = to_base64(key);
  if (encoded.size() > kMaxKeySize) return std::nullopt;
  return fmt::format("{} {} b{}\r\n", verb, encoded, flags);
}

}  // namespace

std::optional<std::string> fetch_line(std::string_view key) {
  return line_for("mg", key, " v f t");
}
std::optional<std::string> delete_line(std::string_view key) { return line_for("md", key, ""); }

Reply parse_reply(std::string_view input, std::size_t max_value_size) {
  const std::size_t end = input.substr(0, kMaxLine).find("\r\n");
  if (end == input.npos) return {input.size() < kMaxLine ? Reply::kIncomplete : Reply::kBad};
  Words words(input.substr(0, end));
  const std::string_view code = words.next();
  // memcached before 1.6.10 says OK for HD.
  if (code == "HD" || code == "OK" || code == "NF" || code == "MN")
    return {Reply::kDeleted, end + 2};
  if (code == "EN") return {Reply::kMiss, end + 2};

  std::uint32_t size = 0;
  if (code != "VA" || !parse_number(words.next(), size)) return {Reply::kBad};
  Reply reply{Reply::kValue, end + 2 + size + 2};
  int facts = 0;
  while (!words.done()) {
    const std::string_view flag = words.next();
    std::int32_t seconds = 0;
    if (flag[0] == 'f' && parse_number(flag.substr(1), reply.flags)) ++facts;
    if (flag[0] == 't' && parse_number(flag.substr(1), seconds)) {
      ++facts;
      reply.seconds_left = seconds;
    }
    // With no value, a refresh that is under way marks a placeholder.
    if (flag == "X" || (size == 0 && (flag == "Z" || flag == "W"))) reply.kind = Reply::kMiss;
  }
  if (facts != 2 || size > max_value_size) reply.kind = Reply::kMiss;
  if (reply.kind == Reply::kMiss) return reply;
  if (input.size() < reply.size) return {};
  reply.value = input.substr(end + 2, size);
  return reply;
}

}  // namespace memlease::peer
