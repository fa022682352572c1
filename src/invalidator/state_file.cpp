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

constexpr std::string_view kFirstSignature = "memlease-invalidator-1";
constexpr std::string_view kSignature = "memlease-invalidator-2";

std::system_error cannot(const std::string& action, const std::filesystem::path& path) {
  return {errno, std::generic_category(), "cannot " + action + " the state file " + path.string()};
}

std::optional<State> parse(std::istream& file) {
  State state;
  std::string word;
  file >> word >> std::ws;
  if (word == kFirstSignature && std::getline(file, state.position, '\0')) return state;
  if (word != kSignature || !(file >> word >> std::quoted(state.position)) || word != "position") {
    return std::nullopt;
  }
  while (file >> word) {
    std::string name;
    std::string table;
    if (word == "unseen" && file >> std::quoted(name) >> std::quoted(table)) {
      state.unseen.insert({name, table});
    } else if (word == "behind" && file >> std::quoted(name)) {
      state.behind.insert(name);
    } else {
      return std::nullopt;
    }
  }
  return state;
}

std::string format(const State& state) {
  std::ostringstream text;
  text << kSignature << "\nposition " << std::quoted(state.position) << '\n';
  for (const auto& [schema, table] : state.unseen) {
    text << "unseen " << std::quoted(schema) << ' ' << std::quoted(table) << '\n';
  }
  for (const std::string& server : state.behind) text << "behind " << std::quoted(server) << '\n';
  return text.str();
}

}  // namespace

StateFile::StateFile(std::filesystem::path path)
    : path_(std::move(path)), lock_(open_beside(".lock")) {
  if (flock(fileno(lock_.get()), LOCK_EX | LOCK_NB) != 0) {
    throw std::runtime_error("another invalidator is using the state file " + path_.string());
  }
  saved_ = read(path_);
}

std::optional<State> StateFile::read(const std::filesystem::path& path) {
  if (!std::filesystem::exists(path)) return std::nullopt;
  std::ifstream file(path);
  if (!file) throw cannot("read", path);
  std::optional<State> state = parse(file);
  if (state) return state;
  throw std::runtime_error(path.string() + " is damaged, or is not an invalidator's state file");
}

void StateFile::save(const State& state) {
  if (saved_ == state) return;
  const File file = open_beside(".new");
  if (std::fputs(format(state).c_str(), file.get()) < 0 || std::fflush(file.get()) != 0 ||
      fsync(fileno(file.get())) != 0 ||
      std::rename((path_.string() + ".new").c_str(), path_.c_str()) != 0) {
    throw cannot("write", path_);
  }
  saved_ = state;
}

StateFile::File StateFile::open_beside(const char* suffix) const {
  File file(std::fopen((path_.string() + suffix).c_str(), "we"), std::fclose);
  if (!file) throw cannot("write", path_);
  return file;
}

}  // namespace memlease::invalidator
