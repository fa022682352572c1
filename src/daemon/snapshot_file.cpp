#include "daemon/snapshot_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>
#include <fstream>

#include "base/log.hpp"
#include "engine/snapshot.hpp"

namespace memlease {
namespace {

namespace fs = std::filesystem;

bool read_fully(int file, std::span<char> into) {
  while (!into.empty()) {
    const ssize_t size = read(file, into.data(), into.size());
    if (size <= 0) return false;
    into = into.subspan(static_cast<std::size_t>(size));
  }
  return true;
}

// Whether the file could be a saved cache, however little of it was written.
bool starts_like_ours(int file) {
  std::array<char, snapshot::kMagic.size()> start{};
  const ssize_t size = pread(file, start.data(), start.size(), 0);
  return size >= 0 && snapshot::kMagic.starts_with({start.data(), static_cast<std::size_t>(size)});
}

// memcached's file is its raw memory, so only the file that it saves beside it tells.
bool is_memcached_file(const std::string& path) {
  std::string first_line;
  return std::getline(std::ifstream(path + ".meta"), first_line) && first_line == "Tmain";
}

// Another user could have put any values in a file that is not private.
bool is_private(int file) {
  struct stat status{};
  return fstat(file, &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void sync_folder_of(const std::string& path) {
  const Descriptor folder(
      open(fs::absolute(path).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  fsync(folder.get());
}

}  // namespace

SnapshotFile::SnapshotFile(std::string path)
    : path_(std::move(path)), draft_path_(path_ + ".saving") {
  inspect();
  Descriptor draft(
      check_call(open(draft_path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600),
                 "-e: cannot write " + draft_path_));
  if (flock(draft.get(), LOCK_EX | LOCK_NB) != 0) {
    throw std::runtime_error(fmt::format("-e: another server is using {}", path_));
  }
  if (!starts_like_ours(draft.get()) || !is_private(draft.get())) {
    throw std::runtime_error(
        fmt::format("-e: {} is in the way, and is not ours to overwrite", draft_path_));
  }
  check_call(fchmod(draft.get(), 0600), "-e: cannot protect " + draft_path_);
  check_call(ftruncate(draft.get(), 0), "-e: cannot write " + draft_path_);
  draft_ = std::move(draft);
}

SnapshotFile::~SnapshotFile() {
  if (!saved_) unlink(draft_path_.c_str());
}

SnapshotFile::Content SnapshotFile::inspect() const {
  const fs::file_status status = fs::symlink_status(path_);
  if (!fs::exists(status)) return Content::kNothing;
  if (fs::is_regular_file(status)) {
    const Descriptor file(
        check_call(open(path_.c_str(), O_RDONLY | O_CLOEXEC), "-e: cannot read " + path_));
    if (starts_like_ours(file.get())) return Content::kOurs;
    if (is_memcached_file(path_)) return Content::kMemcached;
  }
  throw std::runtime_error(
      fmt::format("-e: {} is not a saved cache, and will not be overwritten", path_));
}

void SnapshotFile::load(Executor& executor, Duration max_age) {
  const Content content = inspect();
  if (content == Content::kNothing) return log::info("starting cold: there is no {}", path_);
  Descriptor file(open(path_.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC));
  if (!file.valid()) file = Descriptor(open(path_.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  // Either kind would be out of date if anyone loaded it later.
  check_call(unlink(path_.c_str()), "-e: cannot remove " + path_);
  if (content == Content::kMemcached) unlink((path_ + ".meta").c_str());
  sync_folder_of(path_);

  // On tmpfs the file is memory too, so it is freed as it is read, unless it has another name.
  constexpr off_t kFreeingStep = 8 << 20;
  struct stat status{};
  const bool frees = fstat(file.get(), &status) == 0 && status.st_nlink == 0;
  off_t consumed = 0;
  off_t freed = 0;
  const snapshot::Source source = [&](std::span<char> into) {
    if (frees && consumed - freed >= kFreeingStep) {
      fallocate(file.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                std::exchange(freed, freed + kFreeingStep), kFreeingStep);
    }
    consumed += static_cast<off_t>(into.size());
    return read_fully(file.get(), into);
  };
  try {
    if (content == Content::kMemcached)
      throw snapshot::Rejected("it is memcached's, whose format we cannot read");
    if (!is_private(file.get())) throw snapshot::Rejected("another user could have written it");
    const Time start = executor.cache().clock.now();
    const std::uint64_t items = snapshot::load(executor, source, max_age);
    log::info("loaded {} items from {} in {:.2f} s", items, path_,
              fractional_seconds(executor.cache().clock.now() - start));
  } catch (const snapshot::Rejected& reason) {
    log::warning("starting cold: {} was not loaded: {}", path_, reason.what());
  }
}

void SnapshotFile::save(Executor& executor) {
  const Time start = executor.cache().clock.now();
  const std::string failure = "cannot save the cache to " + path_;
  const std::uint64_t items = snapshot::save(executor, [&](std::string_view bytes) {
    while (!bytes.empty()) {
      bytes.remove_prefix(static_cast<std::size_t>(
          check_call(write(draft_.get(), bytes.data(), bytes.size()), failure)));
    }
  });
  check_call(fsync(draft_.get()), failure);
  inspect();  // Something else may have been put there since the start.
  check_call(rename(draft_path_.c_str(), path_.c_str()), failure);
  saved_ = true;
  sync_folder_of(path_);
  log::info("saved {} items to {} in {:.2f} s", items, path_,
            fractional_seconds(executor.cache().clock.now() - start));
}

}  // namespace memlease
