#include "plain_client.hpp"

#include <fmt/core.h>

#include <utility>

namespace memlease::load {

void PlainClient::set(std::uint64_t id, std::string_view value) {
  data_.append_key(unsent_ += "set ", id);
  unsent_.append(fmt::format(" 0 {} {} noreply\r\n", lifetime_, value.size()))
      .append(value)
      .append("\r\n");
  if (unsent_.size() > 1 << 16) link_.send(std::exchange(unsent_, {}));
}

Reply PlainClient::next_reply() {
  link_.send(std::exchange(unsent_, {}));
  for (;; link_.receive()) {
    if (const std::optional<Reply> reply = link_.take_reply()) return *reply;
  }
}

std::vector<std::size_t> PlainClient::get(std::span<const std::uint64_t> ids) {
  for (const std::uint64_t id : ids) {
    data_.append_key(unsent_ += "get ", id);
    unsent_ += "\r\n";
  }
  std::vector<std::size_t> sizes;
  for (const std::uint64_t id : ids) {
    Reply reply = next_reply();
    sizes.push_back(reply.value.value_or("").size());
    if (reply.value) {
      require(reply.value == data_.value(id, sizes.back()), "a wrong value");
      reply = next_reply();
    }
    require(reply.line == "END", reply.line);
  }
  return sizes;
}

void PlainClient::sync() {
  unsent_ += "mn\r\n";
  require(next_reply().line == "MN", "a write failed");
}

}  // namespace memlease::load
