#include "backlog.hpp"

#include <vector>

#include "scans.hpp"
#include "wire.hpp"

namespace memlease::client {

void Backlog::add_key(std::string_view key) {
  if (!flush_) keys_.emplace(key);
  if (size() > limit_) become_flush();
}

void Backlog::add_prefix(std::string_view prefix) {
  if (!flush_) prefixes_.emplace(prefix);
  if (prefix.empty() || size() > limit_) become_flush();
}

void Backlog::add_all(const Backlog& other) {
  if (other.flush_) become_flush();
  for (const std::string& key : other.keys_) add_key(key);
  for (const std::string& prefix : other.prefixes_) add_prefix(prefix);
}

void Backlog::become_flush() {
  clear();
  flush_ = true;
}

std::string Backlog::describe() const {
  return flush_ ? "a flush for the deletes that it missed"
                : std::to_string(size()) + " missed deletes";
}

void Backlog::deliver(Channel& channel) const {
  const auto clear_prefix = [&channel](std::string_view prefix) {
    write_clear(channel, prefix);
    channel.flush(kScanPatience);
    if (const auto refusal = read_clear_refusal(channel, prefix)) throw ServerError(*refusal);
  };
  if (flush_) clear_prefix("");
  for (const std::string& prefix : prefixes_) clear_prefix(prefix);
  delete_all(channel, std::vector<std::string>(keys_.begin(), keys_.end()));
}

}  // namespace memlease::client
