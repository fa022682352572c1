#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace memlease::checks {

// A promise that the server broke.
class Violation : public std::runtime_error {
  using runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn, gnu::cold, gnu::noinline]] void violate(fmt::format_string<Args...> format,
                                                    Args&&... args) {
  throw Violation(fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
[[gnu::always_inline]] inline void require(bool holds, fmt::format_string<Args...> format,
                                           Args&&... args) {
  if (!holds) [[unlikely]]
    violate(format, std::forward<Args>(args)...);
}

}  // namespace memlease::checks
