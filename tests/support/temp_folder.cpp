#include "support/temp_folder.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace memlease::testing {

TempFolder::TempFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "memlease-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot create " + pattern);
  }
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TempFolder::write(const std::string& name, std::string_view contents) const {
  std::ofstream file(path_ / name, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file << contents << std::flush;
  return path_ / name;
}

std::string TempFolder::read(const std::string& name) const {
  std::ostringstream contents;
  contents << std::ifstream(path_ / name, std::ios::binary).rdbuf();
  return contents.str();
}

}  // namespace memlease::testing
