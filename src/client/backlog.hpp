#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_set>

#include "channel.hpp"

namespace memlease::client {

// The deletes that one server has missed. Past its limit it becomes a flush.
class Backlog {
 public:
  explicit Backlog(std::size_t limit) : limit_(limit) {}

  void add_key(std::string_view key);
  void add_prefix(std::string_view prefix);  // An empty one is a flush.
  void add_all(const Backlog& other);
  void clear() { *this = Backlog(limit_); }

  bool empty() const { return !flush_ && size() == 0; }
  std::string describe() const;

  void deliver(Channel& channel) const;  // Throws ServerError.

 private:
  std::size_t size() const { return keys_.size() + prefixes_.size(); }
  void become_flush();

  std::size_t limit_;
  std::unordered_set<std::string> keys_;
  std::unordered_set<std::string> prefixes_;
  bool flush_ = false;
};

}  // namespace memlease::client
