#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>

#include "invalidator/position.hpp"

namespace memlease::invalidator {

// Keeps the progress between runs. Every call may throw std::runtime_error.
class StateFile {
 public:
  // Takes a lock beside the file, so that two invalidators cannot share it, and reads it.
  // Throws rather than overwrite a file that holds anything else.
  explicit StateFile(std::filesystem::path path);

  // None before the first save ever.
  const std::optional<Progress>& saved() const { return saved_; }

  // Replaces the file in one step, if `progress` is new.
  void save(const Progress& progress);

 private:
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  File open_beside(const char* suffix) const;

  std::filesystem::path path_;
  File lock_;
  std::optional<Progress> saved_;
};

}  // namespace memlease::invalidator
