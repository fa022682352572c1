#include "leases/auto_lease.hpp"

#include "base/hash.hpp"

namespace memlease {
namespace {

constexpr Duration kStraightAfter = std::chrono::seconds(1);
constexpr Duration kSharedFor = std::chrono::minutes(1);

}  // namespace

std::uint64_t digest_of(const Value& value, std::uint32_t flags) {
  XXH3_state_t state{};
  XXH3_64bits_reset_withSeed(&state, flags);
  XXH3_64bits_update(&state, value.bytes.data(), value.bytes.size());
  for (const Extent& extent : value.extents) XXH3_64bits_update(&state, extent.data, extent.size);
  return XXH3_64bits_digest(&state);
}

AutoLease::~AutoLease() {
  misses_.for_each([this, now = clock_.now()](std::uint64_t hash, const Misses& misses) {
    if (misses.token != 0) leases_.table_for(hash).give_back(hash, misses.token, true, now);
  });
}

Duration AutoLease::slowest_fill() const {
  return std::max(leases_.commons().rules.timeout, LeaseRules().timeout);
}

void AutoLease::note_shared(Time now) { shared_until_ = now + kSharedFor; }

void AutoLease::note_read(std::uint64_t hash, Time now) {
  if (reread_ && has_missed(reread_->hash)) checks_fills_[reread_->by_add] = true;
  reread_ = std::exchange(last_fill_, std::nullopt);
  if (reread_ && (reread_->hash != hash || now > reread_->time + kStraightAfter)) reread_.reset();
}

// The key's misses, with any change since they were last looked at. None unfilled if there are
// none.
Misses AutoLease::up_to_date(KeyLeases& leases, Time now) const {
  const Misses* known = misses_.find(leases.hash());
  if (known == nullptr || (known->hit_since && now > known->latest + slowest_fill())) return {};
  Misses misses = *known;
  if (now > misses.latest + slowest_fill()) misses.unfilled = 1;
  if (!leases.is_current(misses.token) && leases.changed_since(misses.mark)) {
    misses.stale = misses.unfilled;
    misses.doubt_until = misses.latest + slowest_fill();
    misses.latest_is_stale = true;
    misses.votes = 0;
  } else if (now > misses.doubt_until && !misses.latest_is_stale) {
    misses.stale = 0;
  }
  misses.mark = leases.mark_miss();
  return misses;
}

// An earlier miss may still be filled, by another request of this connection.
void AutoLease::note_hit(KeyLeases& leases) {
  Misses misses = *misses_.find(leases.hash());
  leases.close(std::exchange(misses.token, 0));
  misses.hit_since = true;
  if (misses.latest_is_check) --misses.unfilled;
  misses.latest_is_check = false;
  misses_.put(leases.hash(), misses);
}

bool AutoLease::try_lease(KeyLeases& leases, Answer& answer) {
  const Misses* earlier = misses_.find(leases.hash());
  if (earlier != nullptr && leases.is_current(earlier->token)) return false;
  if (earlier != nullptr) leases.close(earlier->token);
  if (answer.token != 0) return answer.token == kHotMissToken;
  const bool is_check = !answer.waited && reread_ && checks_fills_[reread_->by_add];
  leases.mark_miss();
  if (is_check || leases.goes_unfilled(patience_)) return false;
  answer.token = leases.acquire(true);
  return answer.token == kHotMissToken;
}

std::optional<Time> AutoLease::hold_until(Time now) {
  if (!pipeline_deadline_) pipeline_deadline_ = now + patience_;
  // With a grant in hand it has work to do, so two clients never wait for each other.
  const bool holds = !pipeline_has_grant_ && now >= shared_until_ && now < *pipeline_deadline_;
  return holds ? pipeline_deadline_ : std::nullopt;
}

void AutoLease::note_miss(KeyLeases& leases, const Answer& answer, Time now) {
  Misses misses = up_to_date(leases, now);
  if (misses.latest_is_check) --misses.unfilled;
  if (misses.unfilled == 0 || now > misses.latest + slowest_fill()) {
    misses = {.mark = leases.mark_miss(), .token = misses.token, .token_covers_all = true};
  }
  misses.overlapped = ++misses.unfilled > 1 || misses.overlapped;
  misses.latest = now;
  misses.hit_since = false;
  // Where requests overlap, the read after a fill may be another's, and so it always counts.
  misses.latest_is_check = reread_ && reread_->by_add && checks_fills_[1] && !reread_->overlapped &&
                           now >= shared_until_;
  misses.latest_is_stale = leases.held_off();
  if (leases.held_off()) {
    misses.stale = misses.unfilled;
    misses.doubt_until = now + slowest_fill();
    misses.votes = 0;
  }
  if (answer.token > kHotMissToken) {
    misses.token = answer.token;
    misses.token_covers_all = misses.stale == 0 || misses.unfilled == 1;
  }
  pipeline_has_grant_ = pipeline_has_grant_ || leases.is_current(misses.token);
  misses_.put(leases.hash(), misses);
}

std::optional<AutoLease::Fill> AutoLease::judge(KeyLeases& leases, const Command& command,
                                                const Value& value, Time now) const {
  Misses misses = up_to_date(leases, now);
  if (misses.unfilled == 0) return std::nullopt;
  bool fresh = misses.stale == 0;
  if (!fresh && !misses.latest_is_stale) {
    const std::uint64_t digest = digest_of(value, command.flags);
    if (digest != misses.voted_for && misses.votes <= misses.stale) {
      misses.voted_for = digest;
      misses.votes = 0;
    }
    fresh = digest == misses.voted_for && ++misses.votes > misses.stale;
  }
  --misses.unfilled;
  misses.latest_is_check = false;
  const std::uint64_t token = std::exchange(misses.token, 0);
  return Fill{fresh && !leases.held_off(), token, misses.token_covers_all, misses};
}

void AutoLease::note_fill(const Command& command, const Fill& fill, Time now) {
  misses_.put(command.hash, fill.after);
  if (reread_ && reread_->hash == command.hash) checks_fills_[reread_->by_add] = false;
  reread_.reset();
  last_fill_ = {command.hash, command.mode == Mode::kAdd, fill.after.overlapped, now};
}

}  // namespace memlease
