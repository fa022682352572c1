#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

// The daemon's log, on standard error. Control bytes in a message are escaped.
namespace memlease::log {

enum class Level { kError, kWarning, kInfo, kVerbose, kDebug };

// 0 shows kInfo and above, 1 adds kVerbose, 2 adds kDebug.
void set_verbosity(unsigned verbosity);
unsigned verbosity();
bool enabled(Level level);
std::string escape(std::string_view message);
void write(Level level, std::string_view message);

// While this lives, a thread writes the log, and drops lines rather than hold anyone up.
class Background {
 public:
  Background();
  // Waits briefly for the last lines, and abandons them if the reader is stuck.
  ~Background();
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
};

template <Level kLevel>
struct Writer {
  template <typename... Args>
  void operator()(fmt::format_string<Args...> format, Args&&... args) const {
    if (enabled(kLevel)) write(kLevel, fmt::format(format, std::forward<Args>(args)...));
  }
};

inline constexpr Writer<Level::kError> error;
inline constexpr Writer<Level::kWarning> warning;
inline constexpr Writer<Level::kInfo> info;
inline constexpr Writer<Level::kVerbose> verbose;
inline constexpr Writer<Level::kDebug> debug;

}  // namespace memlease::log
