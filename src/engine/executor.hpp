#pragma once

#include "engine/packed_items.hpp"
#include "engine/read_results.hpp"
#include "engine/workspace.hpp"

namespace memlease {

// Runs commands on the cache, for one thread, whatever their protocol.
class alignas(64) Executor final : public Arrivals {
 public:
  Executor(Cache& cache, std::size_t thread) : work_(cache, thread) {}

  Cache& cache() { return work_.cache; }
  ThreadStats& stats() { return work_.stats; }
  Writer& writer() { return work_.writer; }
  Time now() const { return work_.now; }
  Workspace& workspace() { return work_; }

  // Reads the clock. Call it after receiving input, and before running it.
  void begin() {
    Cache& cache = work_.cache;
    work_.now = cache.clock.now();
    cache.flush_if_due(work_.now);
    work_.observed = cache.prefix_stats.enabled() || cache.watchers.wanted(~0U);
    plain_hits_ = !work_.observed && cache.auto_patterns.empty();
    plain_misses_ = !cache.tiers.active();
  }

  // Answers the request, or pauses it having answered nothing.
  [[nodiscard]] Pause execute(const Request& request);
  // A short cut past execute(), for a read that ends in a plain hit or miss. It calls
  // `reply(result)`, or returns false having answered nothing. `home` may be out of date.
  template <typename Function>
  bool try_plain_read(const Command& command, const Client& client, const Index::Home& home,
                      const Function& reply);
  Status flush(const Command& command);
  void disconnect(Client& client);

  bool arrive(std::string_view key, const std::optional<Fetched>& fetched) override;

 private:
  Pause run(const Request& request);
  Pause dispatch(const Request& request);

  Workspace work_;
  bool plain_hits_ = false;
  bool plain_misses_ = false;
};

template <typename Function>
[[gnu::always_inline]] inline bool Executor::try_plain_read(const Command& command,
                                                            const Client& client,
                                                            const Index::Home& home,
                                                            const Function& reply) {
  constexpr std::uint32_t kHarmless = Command::kInList | Command::kEndsList | Command::kQuiet |
                                      Command::kMeta | Command::kNoValue | Command::kBase64Key |
                                      Command::kWantsAges;
  if (!command.is(Op::kGet, Op::kLeaseGet) || command.has(~kHarmless) || !plain_hits_ ||
      client.commands_fetched_for != 0) {
    return false;
  }
  {
    KeyHandle key(work_.store, work_.writer, command.key, command.hash, work_.now, &home);
    Result result;
    if (key.item() != nullptr && key.item()->kind() == ItemKind::kNormal) [[likely]] {
      commands::note_hit(work_, key, command, result);
    } else if (key.item() == nullptr && command.op == Op::kGet && plain_misses_) {
      commands::note_miss(work_, key, command, result);
    } else {
      commands::note_lapse(work_, key);
      return false;
    }
    const bool packed = result.packed;
    work_.deliver(result, reply);
    if (!packed) [[likely]]
      return true;
  }
  packed_items::send_held(work_, command, reply);
  return true;
}

}  // namespace memlease
