#pragma once

#include <functional>
#include <stdexcept>

#include "daemon/options.hpp"

namespace memlease {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = kKiB * kKiB;

inline void require(bool holds, const std::string& complaint) {
  if (!holds) throw std::runtime_error(complaint);
}

// The flags whose meaning depends on others.
struct Unchecked {
  std::vector<std::string> listen;
  std::vector<std::string> extended;
  bool has_tcp_port = false;
  bool gutter = false;
  Duration gutter_ttl = std::chrono::seconds(10);
};
using Reconcile = std::function<void(const Unchecked&)>;

// Reads the flags into `options`, calls `reconcile`, and then records the settings in force.
// Returns false if it printed help or the version instead. Throws std::runtime_error.
bool parse_flags(const std::vector<std::string>& arguments, Options& options,
                 const Reconcile& reconcile);

}  // namespace memlease
