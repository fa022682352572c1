#include "daemon/arguments.hpp"

#include <fmt/core.h>

#include <CLI/StringTools.hpp>
#include <stdexcept>

#include "daemon/text_file.hpp"

namespace memlease {
namespace {

using Arguments = std::vector<std::string>;

void add(const std::string& argument, Arguments& arguments) {
  const std::size_t space = argument.find_first_of(" \t");
  if (argument == "--auto-lease" || argument == "--auto-lease=") {
    arguments.insert(arguments.end(), {"--auto-lease", ""});  // The prefix of every key.
  } else if (argument.starts_with('-') && space < argument.find('=')) {
    // Helm charts pass "-m 64" as one argument.
    arguments.push_back(argument.substr(0, space));
    if (const std::string_view value = trim(std::string_view(argument).substr(space));
        !value.empty()) {
      arguments.emplace_back(value);
    }
  } else {
    arguments.push_back(argument);
  }
}

// "\#" is a literal '#'.
std::string without_comment(std::string line) {
  for (std::size_t at = line.find('#'); at != std::string::npos; at = line.find('#', at)) {
    if (at == 0 || line[at - 1] != '\\') return line.substr(0, at);
    line.erase(at - 1, 1);
  }
  return line;
}

// As Debian's systemd wrapper does, this leaves the log and the background to the service manager.
void add_config(const std::string& path, Arguments& arguments) {
  for (const auto& [number, line] : read_lines(path)) {
    const Arguments words = CLI::detail::split_up(without_comment(line));
    if (words.empty() || CLI::detail::to_lower(words[0]) == "logfile") continue;
    if (!words[0].starts_with('-') || words[0].starts_with("--config")) {
      throw std::runtime_error(fmt::format("{} line {}: '{}' is not a flag that this file can hold",
                                           path, number, words[0]));
    }
    for (const std::string& word : words) {
      if (word != "-d" && word != "--daemon") add(word, arguments);
    }
  }
}

// Other stray words are passed over, but without this one auto-lease would cover every key.
void refuse_detached_prefix(const Arguments& arguments) {
  for (std::size_t i = 2; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (arguments[i - 2] == "--auto-lease" && arguments[i - 1].empty() && !word.empty() &&
        !word.starts_with('-') && word.find('>') == word.npos) {
      throw std::runtime_error(fmt::format("write --auto-lease={}, with the '='", word));
    }
  }
}

}  // namespace

Arguments expand_arguments(const Arguments& arguments) {
  Arguments given;
  for (const std::string& argument : arguments) add(argument, given);
  Arguments all;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (given[i] == "--config" && i + 1 < given.size()) add_config(given[i + 1], all);
    if (given[i].starts_with("--config=")) add_config(given[i].substr(given[i].find('=') + 1), all);
  }
  all.insert(all.end(), given.begin(), given.end());
  refuse_detached_prefix(all);
  return all;
}

}  // namespace memlease
