#include "scans.hpp"

#include <thread>
#include <vector>

#include "text.hpp"
#include "wire.hpp"

namespace memlease::client {
namespace {

// Reads a line of `lru_crawler metadump`: "key=a%3Ab exp=-1 la=... size=63".
KeyInfo parse_key_info(std::string_view line) {
  if (!line.starts_with("key=")) throw_unexpected(line);
  KeyInfo info;
  while (!line.empty()) {
    const std::string_view field = take_word(line);
    const std::string_view value = field.substr(field.find('=') + 1);
    if (field.starts_with("key=")) info.key = percent_decode(value);
    if (field.starts_with("exp=") && value != "-1") info.expires_at = to_number<int64_t>(value);
    if (field.starts_with("size=")) info.bytes = to_number<std::uint64_t>(value).value_or(0);
  }
  return info;
}

}  // namespace

void list_keys(Channel& channel, const std::function<void(const KeyInfo&)>& visit) {
  const Clock::time_point deadline = Clock::now() + kScanPatience;
  std::string scope = "hash";  // memcached's walk of "all" misses keys that move between queues.
  while (true) {
    channel.output().append("lru_crawler metadump ").append(scope).append("\r\n");
    channel.flush(kScanPatience);
    std::string_view line = channel.read_line();
    if (line.starts_with("BUSY") && Clock::now() < deadline) {  // Its one crawler is at work.
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    } else if (line.starts_with("BADCLASS") && scope == "hash") {
      scope = "all";
    } else {
      if (line == "OK") line = channel.read_line();  // Only some versions send it.
      for (; line != "END"; line = channel.read_line()) visit(parse_key_info(line));
      return;
    }
  }
}

void write_clear(Channel& channel, std::string_view prefix) {
  channel.output().append(prefix.empty() ? "flush_all" : "delete_prefix ");
  channel.output().append(prefix).append("\r\n");
}

std::optional<std::string> read_clear_refusal(Channel& channel, std::string_view prefix) {
  const std::string_view reply = channel.read_line();
  if (reply == "OK") return std::nullopt;
  if (reply.starts_with("CLIENT_ERROR")) return "it refused: " + quote(reply);
  if (reply != "ERROR" || prefix.empty()) throw_unexpected(reply);

  std::vector<std::string> keys;
  list_keys(channel, [&](const KeyInfo& info) {
    if (info.key.starts_with(prefix)) keys.push_back(info.key);
  });
  delete_all(channel, keys);
  return std::nullopt;
}

}  // namespace memlease::client
