#include "daemon/text_file.hpp"

#include <fmt/core.h>

#include <fstream>
#include <system_error>

namespace memlease {

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n\f\v";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

std::vector<NumberedLine> read_lines(const std::string& path) {
  constexpr std::size_t kMaxSize = std::size_t{1} << 20;
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  std::ifstream file(path, std::ios::binary);
  std::string content(kMaxSize + 1, '\0');
  file.read(content.data(), static_cast<std::streamsize>(content.size()));
  if (file.good()) throw std::runtime_error(fmt::format("{} is larger than 1 MB", path));
  if (!file.eof()) throw std::system_error(errno, std::generic_category(), "cannot read " + path);

  std::string_view rest(content.data(), static_cast<std::size_t>(file.gcount()));
  if (rest.find('\0') != rest.npos) {
    throw std::runtime_error(fmt::format("{} holds NUL bytes; save it as UTF-8, not UTF-16", path));
  }
  if (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
  std::vector<NumberedLine> lines;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
    const std::string_view line = trim(rest.substr(0, end));
    if (!line.empty() && line[0] != '#') lines.push_back({number, std::string(line)});
    rest.remove_prefix(std::min(end + (rest.substr(end).starts_with("\r\n") ? 2 : 1), rest.size()));
  }
  return lines;
}

}  // namespace memlease
