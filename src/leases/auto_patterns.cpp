#include "leases/auto_patterns.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/log.hpp"

namespace memlease {

std::string AutoPatterns::Pattern::name() const { return text.empty() ? "*" : as_word(text); }

AutoPatterns::AutoPatterns(const std::vector<std::string>& patterns,
                           std::vector<std::string> exceptions)
    : exceptions_(std::move(exceptions)) {
  for (const std::string& text : patterns) {
    if (std::ranges::count(patterns_, text, &Pattern::text) == 0) patterns_.emplace_back(text);
  }
}

// fnmatch would also read `?`, `[` and `\`, and stop at a zero byte. Keys may hold them all.
bool AutoPatterns::matches(std::string_view pattern, std::string_view key) {
  for (bool anchored = true;; anchored = false) {
    const std::string_view piece = pattern.substr(0, pattern.find('*'));
    const std::size_t at = !anchored ? key.find(piece) : key.starts_with(piece) ? 0 : key.npos;
    if (at == key.npos) return false;
    if (piece.size() == pattern.size()) return true;
    key.remove_prefix(at + piece.size());
    pattern.remove_prefix(piece.size() + 1);
  }
}

AutoPatterns::Pattern* AutoPatterns::find(std::string_view key) {
  const auto covers = [&](std::string_view pattern) { return matches(pattern, key); };
  const auto found = std::ranges::find_if(patterns_, covers, &Pattern::text);
  return found == patterns_.end() || std::ranges::any_of(exceptions_, covers) ? nullptr : &*found;
}

void AutoPatterns::look_for_idle_patterns(std::string_view key) {
  for (Pattern& pattern : patterns_) {
    if (!pattern.matched && matches(pattern.text, key)) pattern.matched = true;
  }
  if (++reads_ != kReadsBeforeWarning) return;
  for (const Pattern& pattern : patterns_) {
    if (pattern.matched) continue;
    log::warning(
        "--auto-lease={0} has matched none of the first {1} reads. A pattern must match from the "
        "start of the key: for keys such as Django's :1:NAME, write --auto-lease='*{0}'",
        pattern.name(), kReadsBeforeWarning);
  }
}

}  // namespace memlease
