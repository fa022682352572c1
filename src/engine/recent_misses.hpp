#pragma once

#include <array>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/clock.hpp"
#include "command/command.hpp"
#include "store/miss_stamps.hpp"

namespace memlease {

// What --auto-lease remembers of one connection: the misses that it may yet fill, and its habits.
class RecentMisses {
 public:
  struct Miss {
    MissStamps::Stamp stamp = 0;
    bool held_off = false;
    std::uint64_t token = 0;  // 0 if it took no lease.
    std::string key;          // Only if it took one.
  };

  // `thread_total` counts the misses of all the thread's connections.
  RecentMisses(std::size_t& thread_total, std::size_t thread_budget)
      : total_(thread_total), budget_(thread_budget) {}
  ~RecentMisses() { total_ -= size(); }
  RecentMisses(const RecentMisses&) = delete;
  RecentMisses& operator=(const RecentMisses&) = delete;

  const Miss* find(std::uint64_t hash) const {
    for (const Generation& generation : generations_) {
      if (const auto found = generation.find(hash); found != generation.end())
        return &found->second;
    }
    return nullptr;
  }
  void forget(std::uint64_t hash) {
    for (Generation& generation : generations_) total_ -= generation.erase(hash);
  }
  void remember(std::uint64_t hash, Miss miss) {
    forget(hash);
    if (generations_[0].size() >= (total_ < budget_ ? kKept : kKeptOverBudget)) {
      total_ -= generations_[1].size();
      generations_[1] = std::exchange(generations_[0], {});
    }
    generations_[0].emplace(hash, std::move(miss));
    ++total_;
  }
  template <typename Visit>
  void for_each(Visit visit) const {
    for (const Generation& generation : generations_) {
      for (const auto& [hash, miss] : generation) visit(hash, miss);
    }
  }

  // Some clients, such as Django's get_or_set, read a key again straight after filling it, and do
  // not fill that miss. Clients that fill by `add` are taken to, and those that fill by `set` not
  // to, until they show otherwise.
  void note_fill(std::uint64_t hash, Mode mode, Time now) {
    if (reread_ && reread_->hash == hash) checks_fills_[reread_->by_add] = false;
    reread_.reset();
    last_fill_ = {hash, mode == Mode::kAdd, now};
  }
  // Call once for each read. Returns whether a miss would be such a check.
  bool note_read(std::uint64_t hash, Time now) {
    if (reread_ && find(reread_->hash) != nullptr) checks_fills_[reread_->by_add] = true;
    reread_ = std::exchange(last_fill_, std::nullopt);
    if (reread_ && (reread_->hash != hash || now > reread_->time + kStraightAfter)) reread_.reset();
    return reread_ && checks_fills_[reread_->by_add];
  }

 private:
  using Generation = std::unordered_map<std::uint64_t, Miss>;
  struct Fill {
    std::uint64_t hash;
    bool by_add;
    Time time;
  };

  static constexpr std::size_t kKept = 4096;
  static constexpr std::size_t kKeptOverBudget = 16;
  static constexpr Duration kStraightAfter = std::chrono::seconds(1);

  std::size_t size() const { return generations_[0].size() + generations_[1].size(); }

  std::size_t& total_;
  const std::size_t budget_;
  std::array<Generation, 2> generations_;  // The newer first.
  std::optional<Fill> last_fill_;
  std::optional<Fill> reread_;                     // The fill whose key the latest read was for.
  std::array<bool, 2> checks_fills_{false, true};  // By Fill::by_add.
};

}  // namespace memlease
