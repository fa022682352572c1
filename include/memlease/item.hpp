// What is written to the cache, and what is read from it.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace memlease {

namespace client {
struct Readout;
struct ReadoutRecycler {
  void operator()(Readout* readout) const noexcept;
};
using ReadoutPtr = std::unique_ptr<Readout, ReadoutRecycler>;
}  // namespace client

// When an item ends. By default, never.
class Expiry {
 public:
  Expiry() = default;

  // Zero is never, and more than 30 days is cut to 30 days. Throws std::invalid_argument for a
  // negative ttl.
  template <typename Count, typename Period>
  Expiry(std::chrono::duration<Count, Period> ttl) : exptime_(cut(ttl)) {}

  // For frameworks. Zero is never, a negative ttl has already passed, and one above 30 days is
  // kept, by trusting this host's clock to agree with the server's.
  static Expiry exact(std::chrono::seconds ttl);

  std::int64_t exptime() const { return exptime_; }  // As the protocol has it.

 private:
  static std::int64_t cut(std::chrono::seconds ttl);

  std::int64_t exptime_ = 0;
};

// An item to store. It owns no bytes.
struct Write {
  std::string_view key;
  std::string_view value;
  std::uint32_t flags = 0;
  Expiry expiry;
};

// An item that was read. Its bytes belong to what it came from.
struct ItemView {
  std::string_view value;
  std::uint32_t flags = 0;
  std::uint64_t cas = 0;  // Only from Client::gets().
};

// The answers to one read, in the order of its keys. The values lie where the socket delivered
// them, in memory that later reads use again once this is destroyed.
class Items {
 public:
  std::size_t size() const;

  // None for a miss, and for a row that is cached as absent.
  std::optional<ItemView> operator[](std::size_t index) const;

  // Only from Client::gets(): why the key's server did not answer. Empty if it did.
  const std::string& error() const;

 private:
  friend class Client;
  explicit Items(client::ReadoutPtr readout) : readout_(std::move(readout)) {}

  client::ReadoutPtr readout_;
};

}  // namespace memlease
