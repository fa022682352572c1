#pragma once

#include <memory>
#include <string>
#include <string_view>

struct ZSTD_DCtx_s;

namespace memlease::invalidator {

// Unpacks what MariaDB's log_bin_compress has packed. Throws Unreadable.
std::string inflate(std::string_view packed);

// The events within a transaction that MySQL has compressed. They are unpacked as they are read,
// so its size does not matter. Every call may throw Unreadable.
class PackedTransaction {
 public:
  // `body` is that of a transaction payload event, and must outlast this object.
  explicit PackedTransaction(std::string_view body);

  // Appends `count` bytes. Returns false if there are none left.
  bool read(std::size_t count, std::string& out);

 private:
  std::size_t read_some(char* out, std::size_t room);

  std::string_view rest_;
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> zstd_;  // Null: not compressed.
};

}  // namespace memlease::invalidator
