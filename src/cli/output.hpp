// What the tool tells its user: exit codes, errors, progress and figures.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace memlease::cli {

enum ExitCode { kSuccess = 0, kNotFound = 1, kBadUsage = 2, kFailure = 3 };

enum class Format { kText, kJson };

// Writes to standard output. Throws std::system_error if it cannot, as does flush_output().
void print(std::string_view text);
void flush_output();

void print_error(std::string_view message);

// `bytes` with everything but line feeds, tabs and the locale's printable characters escaped.
std::string for_terminal(std::string_view bytes);

std::string human_count(double count);  // 950, 12.3k, 4.50M
std::string human_bytes(double bytes);  // 950 B, 12.3 KiB

// A line on standard error that is rewritten as long work goes on, and erased at its end.
// Silent unless standard error is a terminal.
class Progress {
 public:
  explicit Progress(bool wanted = true);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Shows "what: done of total", at most ten times a second.
  void update(std::string_view what, std::size_t done, std::size_t total);

 private:
  const bool enabled_;
  std::chrono::steady_clock::time_point next_update_;
};

}  // namespace memlease::cli
