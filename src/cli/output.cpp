#include "output.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cwchar>
#include <cwctype>
#include <system_error>

#include "memlease/key.hpp"

namespace memlease::cli {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

[[noreturn]] void throw_write_error() {
  throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

// Three significant digits, and the unit that fits.
std::string scaled(double number, double step, const std::array<const char*, 5>& units) {
  std::size_t unit = 0;
  for (; number >= 999.5 && unit + 1 < units.size(); ++unit) number /= step;
  const int decimals = unit == 0 || number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f}{}", number, decimals, units[unit]);
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) throw_write_error();
}

void flush_output() {
  if (std::fflush(stdout) != 0) throw_write_error();
}

void print_error(std::string_view message) {
  std::fflush(stdout);
  std::fputs(fmt::format("memlease: {}\n", message).c_str(), stderr);
}

std::string for_terminal(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    std::mbstate_t state{};
    wchar_t character = 0;
    const std::size_t size = std::mbrtowc(&character, bytes.data(), bytes.size(), &state);
    const bool is_safe = size >= 1 && size <= bytes.size() &&
                         (std::iswprint(character) != 0 || character == '\n' || character == '\t');
    text += is_safe ? std::string(bytes.substr(0, size)) : printable(bytes.substr(0, 1));
    bytes.remove_prefix(is_safe ? size : 1);
  }
  return text;
}

std::string human_count(double count) { return scaled(count, 1000, {"", "k", "M", "G", "T"}); }

std::string human_bytes(double bytes) {
  return scaled(bytes, 1024, {" B", " KiB", " MiB", " GiB", " TiB"});
}

Progress::Progress(bool wanted) : enabled_(wanted && isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (enabled_) std::fwrite(kEraseLine.data(), 1, kEraseLine.size(), stderr);
}

void Progress::update(std::string_view what, std::size_t done, std::size_t total) {
  if (!enabled_ || std::chrono::steady_clock::now() < next_update_) return;
  next_update_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
  fmt::print(stderr, "{}{}: {} of {}", kEraseLine, what, done, total);
}

}  // namespace memlease::cli
