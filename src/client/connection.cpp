#include "memlease/connection.hpp"

#include <algorithm>
#include <stdexcept>
#include <thread>

#include "channel.hpp"
#include "text.hpp"
#include "wire.hpp"

namespace memlease {

using namespace client;

namespace {

// For commands that walk the whole cache.
constexpr std::chrono::seconds kScanPatience{30};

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
  void ask(const std::string& line, const std::function<void(Channel&)>& read,
           std::chrono::milliseconds patience = {}) {
    converse([&](Channel& channel) {
      channel.output().append(line).append("\r\n");
      channel.flush(patience);
      read(channel);
    });
  }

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
    const std::optional<ValueHeader> header = read_value_header(channel);
    if (!header) return;
    if (header->key != key || header->token != 0) throw_unexpected(header->key);
    item = {.value = channel.read_block(header->size), .flags = header->flags};
    read_expected(channel, "END");
  });
  return item;
}

void Connection::set(std::string_view key, const Item& item, std::chrono::seconds ttl) {
  check_key(key);
  const Storage storage{
      .key = key, .value = item.value, .flags = item.flags, .exptime = to_exptime(ttl)};
  impl_->converse([&](Channel& channel) {
    write_storage(channel, storage);
    channel.flush();
    if (const auto refusal = read_storage_refusal(channel)) throw ServerError(*refusal);
  });
}

std::size_t Connection::remove(std::span<const std::string> keys, std::chrono::seconds hold_off) {
  std::ranges::for_each(keys, check_key);
  std::size_t found = 0;
  if (keys.empty()) return found;
  impl_->converse([&](Channel& channel) { found = delete_all(channel, keys, hold_off); });
  return found;
}

void Connection::remove_prefix(std::string_view prefix) {
  check_key(prefix);
  impl_->ask(
      "delete_prefix " + std::string(prefix),
      [](Channel& channel) { read_expected(channel, "OK"); }, kScanPatience);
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
  const Clock::time_point deadline = Clock::now() + kScanPatience;
  std::string scope = "hash";  // memcached's walk of "all" misses keys that move between queues.
  bool done = false;
  const auto read = [&](Channel& channel) {
    std::string_view line = channel.read_line();
    if (line.starts_with("BUSY") && Clock::now() < deadline) {  // Its one crawler is at work.
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    } else if (line.starts_with("BADCLASS") && scope == "hash") {
      scope = "all";
    } else {
      if (line == "OK") line = channel.read_line();  // Only some versions send it.
      for (; line != "END"; line = channel.read_line()) visit(parse_key_info(line));
      done = true;
    }
  };
  while (!done) impl_->ask("lru_crawler metadump " + scope, read, kScanPatience);
}

}  // namespace memlease
