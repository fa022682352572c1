#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace memlease::testing {

// A new, empty folder, removed with its contents when this object goes.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }

  // Creates or replaces a file in the folder, and returns its path.
  std::filesystem::path write(const std::string& name, std::string_view contents) const;

  // The contents of a file in the folder; empty if there is none.
  std::string read(const std::string& name) const;

 private:
  std::filesystem::path path_;
};

}  // namespace memlease::testing
