#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/cache_options.hpp"
#include "wire.hpp"

namespace memlease::checks {

// The cache's rules, as plainly as they can be put. It is told each request and the server's reply,
// and throws a Violation if the rules call for another. Its times are Unix times.
class Model {
 public:
  static constexpr std::size_t kClients = 6;
  // A CAS that a client chooses is one that it saw, or is above this. The server's are below.
  static constexpr std::uint64_t kOwnCasStart = std::uint64_t{1} << 62;

  struct Item {
    enum Kind { kNormal, kPlaceholder, kInvalid, kDeleted };

    std::string value;
    std::uint32_t flags = 0;
    Time expires = kNever;
    Time cap = kNever;
    std::uint64_t cas = 0;  // 0 until a reply shows it.
    Kind kind = kNormal;
    bool refresh_taken = false;
  };
  struct Lease {
    static constexpr std::uint64_t kCurrent = std::numeric_limits<std::uint64_t>::max();

    std::size_t holder;
    std::uint64_t token = 0;  // 0 until a reply shows it.
    Time expires;
    Time current_until;
    std::uint64_t voided_by = kCurrent;  // As counted by Key::changes.
  };
  struct Waiter {
    std::size_t client;
    std::uint64_t arrival;  // As counted by Key::changes.
    Time deadline;
    bool granted = false;
    std::optional<Item> answer;

    bool queued() const { return !granted && !answer; }
  };
  // A read under --auto-lease that may yet be filled.
  struct Miss {
    std::uint64_t changes;
    std::uint64_t changes_anywhere;
    bool held_off;
  };
  struct Key {
    std::string name;
    bool automatic = false;  // Under --auto-lease. It gets no lease commands.
    std::optional<Item> item;
    std::optional<Item> below;  // In a lower tier.
    std::size_t footprint = 0;
    std::uint64_t last_cas = 0;  // The latest that the server chose and showed.
    std::uint64_t last_token = 0;
    std::uint64_t changes = 0;  // The events that void a lease.
    Time held_until{};
    std::vector<Lease> leases;
    std::vector<Waiter> waiters;
    std::vector<std::optional<Miss>> misses;  // By client, if it is automatic.
  };

  // What the rules leave open, the model asks of the server: whether it has an item for a key.
  using Probe = std::function<bool(const Key&)>;

  // If `roomy`, the live data fits, and so nothing may be lost for lack of memory.
  Model(CacheOptions options, const std::vector<std::string>& names, bool roomy, Time start,
        Probe probe);

  std::span<Key> keys() { return keys_; }
  Time now() const { return now_; }
  // At least what the live items take.
  std::size_t footprint() const { return footprint_; }

  // `reply` is null if the server holds the request.
  void run(std::size_t client, Key& key, const Request& request, const Reply* reply);
  // The same for a request that was held. Call it for each, after anything else has happened.
  void resume(std::size_t client, Key& key, const Request& request, const Reply* reply);
  void run_keyless(const Request& request);
  void advance(Duration by);
  void disconnect(std::size_t client);
  void restart(Duration downtime);

  // tiers.cpp
  // Whether the request must have its key fetched. Under --auto-lease that is left open.
  bool must_fetch(Key& key, const Request& request);
  // A fetch has brought the key's copy, and the server has kept it or not.
  void arrive(Key& key, bool kept);

  // For when the server may have lost the item unasked.
  void sync(Key& key);
  void evict(Key& key);
  // Its item, after any expiry.
  Item* item_of(Key& key) const;

 private:
  // model.cpp
  Time end_of(std::int64_t exptime) const;
  void set_expires(Item& item, Time time) const;
  Item* visible(Key& key, const Request& request) const;
  Item& create(Key& key, const Request& request, Time expires);
  static void rewrite(Item& item, const Request& request);
  void bury(Key& key);
  void flush(std::string_view prefix);
  void recount(Key& key);

  // reads.cpp
  void read(Key& key, const Request& request, const Reply& reply);
  void read_hit(Key& key, const Request& request, const Reply& reply);
  void expect_item(Key& key, const Request& request, const Reply& reply) const;
  static void expect_outcome(const Reply& reply, Outcome outcome);
  static void expect_value(const Reply& reply, const Item& item);
  static void expect_cas(Key& key, const Reply& reply);

  // writes.cpp
  bool too_large(const Key& key, std::size_t size, std::uint32_t flags) const;
  void write(std::size_t client, Key& key, const Request& request, const Reply& reply);
  void refuse(Key& key, const Request& request);
  Outcome judge_put(Key& key, const Request& request) const;
  Outcome put(Key& key, const Request& request);
  Outcome remove(Key& key, const Request& request);
  Outcome count(Key& key, const Request& request, const Reply& reply);
  void outdate_hidden(Key& key);

  // leases.cpp
  bool held_off(const Key& key) const { return key.held_until > now_; }
  bool may_grant(const Key& key) const;
  void grant(Key& key, std::size_t client);
  void settle(Key& key);
  static void void_current(Key& key);
  void note_change(Key& key);
  bool answer_all(Key& key) const;
  Item unstored(const Request& request) const;
  void lease_read(std::size_t client, Key& key, const Request& request, const Reply* reply);
  void expect_lease_answer(Key& key, const Request& request, const Reply& reply,
                           const Waiter& waiter);
  Outcome fill(Key& key, const Request& request);

  // auto_leases.cpp
  void auto_read(std::size_t client, Key& key, const Request& request, const Reply* reply);
  void expect_auto_answer(Key& key, const Request& request, const Reply& reply,
                          const Waiter& waiter);
  Outcome auto_fill(Key& key, const Request& request, const Miss& miss, const Reply& reply);
  void drop_auto_fill(Key& key, const Request& request);

  // tiers.cpp
  bool wants_copy(Key& key);

  const CacheOptions options_;
  const bool roomy_;
  const Probe probe_;
  std::vector<Key> keys_;
  std::size_t footprint_ = 0;
  std::uint64_t changes_anywhere_ = 0;
  Time start_;  // Of the server.
  Time now_;
  Time flush_at_ = kNever;
};

}  // namespace memlease::checks
