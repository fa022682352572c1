#include "memlease/connection.hpp"

#include <algorithm>
#include <stdexcept>

#include "channel.hpp"
#include "scans.hpp"
#include "text.hpp"
#include "wire.hpp"

namespace memlease {

using namespace client;

class Connection::Impl {
 public:
  Impl(Address address, const ConnectionOptions& options)
      : address_(std::move(address)), settings_(options) {}

  const Address& address() const { return address_; }

  // Runs `talk` on the channel, and once more on a new one if the server had closed the old.
  void converse(const std::function<void(Channel&)>& talk) {
    while (true) {
      std::unique_ptr<Channel> channel = std::move(channel_);  // Any exception drops it.
      try {
        if (!channel) channel = std::make_unique<Channel>(address_, settings_);
        talk(*channel);
        channel->finish();
        channel_ = std::move(channel);
        return;
      } catch (const ServerError& error) {
        if (channel && channel->was_stale(error)) continue;
        throw ServerError(printable(address_.to_string()) + ": " + error.what());
      }
    }
  }

  // Sends one line, and has `read` take the reply.
  void ask(const std::string& line, const std::function<void(Channel&)>& read) {
    converse([&](Channel& channel) {
      channel.output().append(line).append("\r\n");
      channel.flush();
      read(channel);
    });
  }

  std::uint64_t hold_offs_not_kept = 0;

 private:
  Address address_;
  ChannelSettings settings_;
  std::unique_ptr<Channel> channel_;
};

Connection::Connection(Address address, const ConnectionOptions& options)
    : impl_(std::make_unique<Impl>(std::move(address), options)) {}
Connection::Connection(Connection&&) noexcept = default;
Connection& Connection::operator=(Connection&&) noexcept = default;
Connection::~Connection() = default;

const Address& Connection::address() const { return impl_->address(); }

std::optional<Item> Connection::get(std::string_view key) {
  check_key(key);
  std::optional<Item> item;
  impl_->ask("get " + std::string(key), [&](Channel& channel) {
    const std::string_view line = channel.read_line();
    if (line == "END") return;
    const ValueHeader header = parse_value_header(line);
    if (header.key != key || header.token != 0) throw_unexpected(header.key);
    item = {.value = std::string(channel.read_block(header.size)), .flags = header.flags};
    read_expected(channel, "END");
  });
  return item;
}

void Connection::set(std::string_view key, const Item& item, std::chrono::seconds ttl) {
  check_key(key);
  const Storage storage = Storage::of(Verb::kSet, {key, item.value, item.flags, ttl});
  impl_->converse([&](Channel& channel) {
    write_storage(channel, storage);
    channel.flush();
    if (const auto refusal = read_storage_refusal(channel)) throw ServerError(*refusal);
  });
}

std::size_t Connection::remove(std::span<const std::string> keys, std::chrono::seconds hold_off) {
  std::ranges::for_each(keys, check_key);
  return remove_raw(keys, hold_off);
}

std::size_t Connection::remove_raw(std::span<const std::string> keys,
                                   std::chrono::seconds hold_off) {
  for (const std::string& key : keys) {
    if (key.empty() || key.size() > kMaxKeyBytes) check_key(key);
  }
  if (keys.empty()) return 0;
  Deletions deletions;
  impl_->converse([&](Channel& channel) { deletions = delete_all(channel, keys, hold_off); });
  impl_->hold_offs_not_kept += deletions.hold_offs_not_kept;
  return deletions.found;
}

std::uint64_t Connection::hold_offs_not_kept() const { return impl_->hold_offs_not_kept; }

void Connection::remove_prefix(std::string_view prefix) {
  const std::string only(prefix);
  remove_prefixes({&only, 1});
}

void Connection::remove_prefixes(std::span<const std::string> prefixes) {
  std::ranges::for_each(prefixes, check_key);
  if (prefixes.empty()) return;
  impl_->converse([prefixes](Channel& channel) {
    constexpr std::size_t kPipelineDepth = 64;  // So that all fit in the sockets' buffers.
    for (std::span<const std::string> rest = prefixes; !rest.empty();) {
      const std::size_t count = std::min(rest.size(), kPipelineDepth);
      for (const std::string& prefix : rest.first(count)) write_clear(channel, prefix);
      channel.flush(kScanPatience);
      for (std::size_t i = 0; i < count; ++i) read_expected(channel, "OK");
      rest = rest.subspan(count);
    }
  });
}

void Connection::flush_all() {
  impl_->ask("flush_all", [](Channel& channel) { read_expected(channel, "OK"); });
}

std::string Connection::version() {
  std::string version;
  impl_->ask("version", [&](Channel& channel) { version = read_expected(channel, "VERSION "); });
  return version;
}

Stats Connection::stats(std::string_view group) {
  if (!group.empty() && !is_valid_key(group)) {
    throw std::invalid_argument("bad group of stats " + quote(group) + ": it must be one word");
  }
  if (group == "reset") throw std::invalid_argument("\"reset\" is not a group of stats");
  Stats stats;
  impl_->ask(group.empty() ? "stats" : "stats " + std::string(group), [&](Channel& channel) {
    for (std::string_view line; (line = channel.read_line()) != "END";) {
      if (line == "ERROR" && !group.empty()) throw ServerError("it has no stats " + quote(group));
      if (!line.starts_with("STAT ")) throw_unexpected(line);
      take_word(line);
      const std::string_view name = take_word(line);
      stats.emplace_back(name, line);
    }
  });
  return stats;
}

void Connection::list_keys(const std::function<void(const KeyInfo&)>& visit) {
  impl_->converse([&](Channel& channel) { client::list_keys(channel, visit); });
}

}  // namespace memlease
