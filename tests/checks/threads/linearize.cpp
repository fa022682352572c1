#include "threads/linearize.hpp"

#include <optional>
#include <set>

namespace memlease::checks {
namespace {

// How many of each thread's events are placed, and the value after them.
struct Progress {
  auto operator<=>(const Progress&) const = default;

  std::array<std::size_t, std::tuple_size_v<History>> placed{};
  Digest value = 0;
};

// Nothing if the event cannot have happened to this value.
std::optional<Digest> value_after(const Event& event, Digest value) {
  using enum Outcome;
  const auto expect = [&](Outcome outcome, Digest changed) -> std::optional<Digest> {
    if (event.outcome != outcome) return std::nullopt;
    return outcome == kOk ? changed : value;
  };
  const bool overwrites = event.verb == Verb::kSet && event.compared == 0;
  if (event.outcome == kNoMemory) return overwrites ? 0 : value;
  if (overwrites) return expect(kOk, event.value);
  switch (event.verb) {
    case Verb::kGet:
      return event.value == value ? std::optional(value) : std::nullopt;
    case Verb::kSet:
      return expect(value == 0 ? kNotFound : value == event.compared ? kOk : kExists, event.value);
    case Verb::kAdd:
      return expect(value == 0 ? kOk : kNotStored, event.value);
    case Verb::kAppend:
      return expect(value != 0 ? kOk : kNotStored, with_piece(value, event.value));
    case Verb::kDelete:
      return expect(value != 0 ? kOk : kNotFound, 0);
    default:
      return expect(kOk, 0);
  }
}

}  // namespace

// Wing and Gong's search, which never visits a state twice.
bool is_linearizable(const History& history, bool may_forget) {
  std::vector<Progress> stack(1);
  std::set<Progress> seen;
  while (!stack.empty()) {
    const Progress at = stack.back();
    stack.pop_back();
    auto first_end = std::chrono::steady_clock::time_point::max();
    bool all_placed = true;
    for (std::size_t thread = 0; thread < history.size(); ++thread) {
      if (at.placed[thread] == history[thread].size()) continue;
      all_placed = false;
      first_end = std::min(first_end, history[thread][at.placed[thread]].end);
    }
    if (all_placed) return true;

    for (std::size_t thread = 0; thread < history.size(); ++thread) {
      if (at.placed[thread] == history[thread].size()) continue;
      const Event& event = history[thread][at.placed[thread]];
      if (event.start > first_end) continue;
      std::optional<Digest> value = value_after(event, at.value);
      if (!value && may_forget) value = value_after(event, 0);
      if (!value) continue;
      Progress next{at.placed, *value};
      ++next.placed[thread];
      if (seen.insert(next).second) stack.push_back(next);
    }
  }
  return false;
}

}  // namespace memlease::checks
