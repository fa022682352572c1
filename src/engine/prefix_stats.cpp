#include "engine/prefix_stats.hpp"

#include <fmt/core.h>

#include "base/encoding.hpp"

namespace memlease {

void PrefixStats::note(const Command& command, const Result& result) {
  const std::size_t end = command.key.find(delimiter_);
  if (end == std::string_view::npos || command.op == Op::kInspect ||
      command.op == Op::kArithmetic) {
    return;
  }
  const std::string_view prefix = command.key.substr(0, end);
  const Locked lock(mutex_);
  auto found = counts_.find(prefix);
  if (found == counts_.end()) {
    if (counts_.size() == kMaxPrefixes) return;
    found = counts_.emplace(prefix, Counts{}).first;
  }
  Counts& counts = found->second;
  if (command.op == Op::kPut) {
    ++counts.sets;
  } else if (command.op == Op::kDelete) {
    ++counts.deletes;
  } else {
    ++counts.gets;
    counts.hits += result.status == Status::kOk ? 1 : 0;
  }
}

void PrefixStats::clear() {
  const Locked lock(mutex_);
  counts_.clear();
}

std::string PrefixStats::dump() const {
  std::string text;
  const Locked lock(mutex_);
  for (const auto& [prefix, counts] : counts_) {
    text += fmt::format("PREFIX {} get {} hit {} set {} del {}\r\n", as_word(prefix), counts.gets,
                        counts.hits, counts.sets, counts.deletes);
  }
  text += "END\r\n";
  return text;
}

}  // namespace memlease
