#include "invalidator/state_file.hpp"

#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <system_error>
#include <utility>

namespace memlease::invalidator {
namespace {

constexpr std::string_view kSignature = "memlease-invalidator-1";

std::system_error cannot(const std::string& action, const std::filesystem::path& path) {
  return {errno, std::generic_category(), "cannot " + action + " the state file " + path.string()};
}

}  // namespace

StateFile::StateFile(std::filesystem::path path)
    : path_(std::move(path)), lock_(open_beside(".lock")) {
  if (flock(fileno(lock_.get()), LOCK_EX | LOCK_NB) != 0) {
    throw std::runtime_error("another invalidator is using the state file " + path_.string());
  }
  if (!std::filesystem::exists(path_)) return;
  std::ifstream file(path_);
  if (!file) throw cannot("read", path_);
  std::string signature;
  auto& [resume, done] = saved_.emplace();
  file >> signature >> std::quoted(resume.position.file) >> resume.position.offset >>
      resume.file_id >> std::quoted(done.file) >> done.offset;
  if (!file || signature != kSignature) {
    throw std::runtime_error(path_.string() + " is damaged, or is not an invalidator's state file");
  }
}

void StateFile::save(const Progress& progress) {
  if (saved_ == progress) return;
  const auto& [resume, done] = progress;
  std::ostringstream text;
  text << kSignature << '\n'
       << std::quoted(resume.position.file) << ' ' << resume.position.offset << ' '
       << resume.file_id << '\n'
       << std::quoted(done.file) << ' ' << done.offset << '\n';

  const File file = open_beside(".new");
  if (std::fputs(text.str().c_str(), file.get()) < 0 || std::fflush(file.get()) != 0 ||
      fsync(fileno(file.get())) != 0 ||
      std::rename((path_.string() + ".new").c_str(), path_.c_str()) != 0) {
    throw cannot("write", path_);
  }
  saved_ = progress;
}

StateFile::File StateFile::open_beside(const char* suffix) const {
  File file(std::fopen((path_.string() + suffix).c_str(), "we"), std::fclose);
  if (!file) throw cannot("write", path_);
  return file;
}

}  // namespace memlease::invalidator
