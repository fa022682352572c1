#pragma once

#include <filesystem>
#include <fstream>
#include <optional>

#include "invalidator/invalidations.hpp"

namespace memlease::invalidator {

// Keeps invalidations in a file with no name, which is gone with this object.
class KeySpool {
 public:
  explicit KeySpool(const std::filesystem::path& folder);

  void write(const Invalidations& batch);

  // The next batch, from the first; none after the last. No write() may follow.
  std::optional<Invalidations> read();

  // Whether any were lost, as on a full disk.
  bool has_failed() const { return !file_; }

 private:
  std::fstream file_;
  std::size_t batches_ = 0;
  bool is_rewound_ = false;
};

}  // namespace memlease::invalidator
