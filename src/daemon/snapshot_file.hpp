#pragma once

#include <string>

#include "base/descriptor.hpp"
#include "engine/executor.hpp"

namespace memlease {

// The file of -e. A saved cache is removed before it is loaded, so it can be used only once.
class SnapshotFile {
 public:
  // Throws std::runtime_error if the path holds someone else's file, cannot be written, or is in
  // use by another server.
  explicit SnapshotFile(std::string path);
  ~SnapshotFile();
  SnapshotFile(const SnapshotFile&) = delete;
  SnapshotFile& operator=(const SnapshotFile&) = delete;

  // Logs the outcome. A file that is damaged or too old leaves the cache empty.
  void load(Executor& executor, Duration max_age);
  // Throws std::runtime_error.
  void save(Executor& executor);

 private:
  enum class Content { kNothing, kOurs, kMemcached };

  Content inspect() const;

  const std::string path_;
  const std::string draft_path_;
  Descriptor draft_;  // Locked while the server runs, and renamed to `path_` once it is complete.
  bool saved_ = false;
};

}  // namespace memlease
