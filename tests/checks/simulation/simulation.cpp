#include "simulation/simulation.hpp"

#include <deque>
#include <limits>

#include "audit.hpp"
#include "fake_tier.hpp"
#include "pieces.hpp"
#include "rig.hpp"
#include "simulation/link.hpp"
#include "violation.hpp"
#include "wire.hpp"

namespace memlease::checks {
namespace {

using std::chrono::milliseconds;
using testing::Rig;

// Orders what the clients do and see.
using Moment = std::uint64_t;
constexpr Moment kNotYet = std::numeric_limits<Moment>::max();

constexpr std::size_t kSimulatedThreads = 2;
constexpr std::size_t kHotKeys = 5;

CacheOptions pick_simulated_options(Random& random) {
  CacheOptions options{
      .memory_limit = random.pick<std::size_t>({256, 512, 2048}) * 1024,
      .max_item_size = 100'000,
      .threads = kSimulatedThreads,
      .may_evict = !random.one_in(5),
      .seed = random.next(),
      .leases = {.timeout = milliseconds(random.pick({300, 1'000'000, 1'000'000}))},
      .stale_for = milliseconds(random.pick({0, 500}))};
  if (random.one_in(3)) options.auto_lease_patterns = {""};
  return options;
}

class Simulation {
 public:
  Simulation(std::uint64_t seed, Tally& tally)
      : random_(seed),
        tally_(tally),
        rig_(pick_simulated_options(random_)),
        keys_(random_.pick<std::size_t>({kHotKeys, 40, 3000})),
        clients_(random_.pick({3, 8, 24})),
        large_one_in_(random_.pick({3, 20, 200})),
        packs_(random_.one_in(2)) {
    for (std::size_t i = 0; i < keys_.size(); ++i) keys_[i].name = "key:" + std::to_string(i);
    for (Client& client : clients_) connect(client);
    if (random_.one_in(2)) fill_memory();
    if (random_.one_in(3)) add_tier();
    rig_.packs_eagerly = !random_.one_in(4);
  }

  std::uint64_t play() {
    for (std::uint32_t steps = random_.between(100, 6000); steps != 0; --steps) step();
    if (random_.one_in(2)) answer_all();
    clients_.clear();
    rig_.stop_packing();
    tally_["packed values read"] += rig_.stat("packed_hits");
    while (let_tier_work()) {
    }
    tier_.delays_confirmations = false;
    audit_released(rig_.cache);
    audit_leases();
    audit_books(rig_.cache);
    tally_["evictions"] += rig_.stat("evictions");
    tally_["waits"] += rig_.stat("lease_waits");
    return requests_;
  }

 private:
  struct Key {
    std::string name;
    Moment floor = 0;  // What was settled before this is gone, as some client has been told.
  };
  struct Pending {
    Request request;
    Key* key;
    Moment sent;
    Moment floor;
    std::uint64_t piece = 0;
  };
  struct Client {
    std::optional<Link> link;
    bool binary = false;
    std::deque<Pending> pending;
  };
  struct Grant {
    Key* key;
    std::uint64_t token;
    Moment seen;
  };

  void fill_memory() {
    testing::Peer peer(rig_);
    for (std::size_t filled = 0; filled < rig_.cache.options.memory_limit * 9 / 10;) {
      const std::string value(random_.below(1500), 'x');
      peer.ask(fmt::format("set old:{} 0 0 {}\r\n{}\r\n", filled, value.size(), value));
      filled += value.size() + 32;
    }
  }

  void add_tier() {
    rig_.cache.tiers.add(tier_);
    tier_.delays_confirmations = random_.one_in(2);
    for (const Key& key : keys_) {
      tier_.copies[key.name] = {make_piece(key.name, settled_.size(), random_.below(2000))};
      settled_.push_back(++moment_);
    }
  }

  // Fetches end in any order, and some fail. Returns whether there was anything to end.
  bool let_tier_work() {
    if (tier_.fetches.empty()) return tier_.confirm_oldest();
    const bool fails = random_.one_in(8);
    const bool kept = tier_.finish(random_.below(tier_.fetches.size()), rig_.background(), fails);
    if (!fails) ++tally_[kept ? "fetches kept" : "fetches overtaken"];
    tier_.confirm_oldest();
    return true;
  }

  void connect(Client& client) {
    const std::size_t thread = random_.below(kSimulatedThreads);
    client.link.emplace(rig_.context(thread), outputs_[thread], random_);
    client.binary = random_.one_in(3);
    client.pending.clear();
  }

  void step() {
    Client& client = clients_[random_.below(clients_.size())];
    Link& link = *client.link;
    const std::uint32_t chance = random_.below(200);
    if (chance < 2 || (link.half_closed() && client.pending.empty())) {
      if (link.waiting()) ++tally_["disconnects while waiting"];
      if (link.uploading()) ++tally_["disconnects in mid-value"];
      if (link.holds_pins()) ++tally_["disconnects in mid-reply"];
      connect(client);
    } else if (chance < 3) {
      link.half_close();
    } else if (chance < 5) {
      if (link.cut_off_upload()) ++tally_["uploads cut off"];
    } else if (chance < 10) {
      rig_.clock.advance(Duration(random_.below(20'000)));
    } else if (chance < 11) {
      rig_.cache.store.set_memory_limit(rig_.cache.options.memory_limit * random_.between(1, 2));
      rig_.maintain();
    } else if (chance < 30) {
      let_tier_work();
      for (int steps = 0; packs_ && steps < 12; ++steps) rig_.packer().step(rig_.clock.now());
    } else if (chance < 85 && !link.half_closed() && client.pending.size() < 8) {
      for (std::uint32_t count = random_.between(1, 3); count != 0; --count) ask(client);
    } else {
      take_turn(client);
    }
  }

  Key& pick_key() { return keys_[random_.below(random_.one_in(2) ? kHotKeys : keys_.size())]; }

  void ask(Client& client) {
    using enum Verb;
    Request request{
        .verb = random_.pick({kGet, kGet, kGet, kLeaseGet, kLeaseWait, kLeaseWait, kSet, kSet, kAdd,
                              kAppend, kPrepend, kFill, kFill, kDelete, kDelete}),
        .dialect = client.binary ? Dialect::kBinary : Dialect::kText};
    if (random_.one_in(1000))
      request.verb = client.binary || random_.one_in(2) ? kFlush : kDeletePrefix;
    if (request.verb == kFill && unused_grants_ == grants_.size()) request.verb = kLeaseWait;
    if (request.verb == kLeaseWait) request.amount = random_.pick({1, 50, 2000});
    if (request.verb == kDelete && random_.one_in(100)) request.exptime = 1;

    const bool has_meta_form =
        request.verb == kGet || request.verb == kSet || request.verb == kAppend;
    if (!client.binary && has_meta_form && random_.one_in(3)) request.dialect = Dialect::kMeta;
    request.quiet = request.has_quiet_form() && random_.one_in(8);
    if (request.puts()) return put(client, request);

    const bool lists = request.reads() && !request.meta() && random_.one_in(3);
    const std::size_t count = !lists ? 1 : random_.one_in(40) ? 400 : random_.between(2, 4);
    for (std::size_t i = 0; i < count; ++i) {
      request.opens = i == 0;
      request.closes = i + 1 == count;
      send(client, request, pick_key());
    }
  }

  // A fill is as old as its grant. Any other write is not settled until it is acknowledged.
  void put(Client& client, Request request) {
    Key* key = &pick_key();
    settled_.push_back(kNotYet);
    if (request.verb == Verb::kFill) {
      const std::size_t unused = grants_.size() - unused_grants_;
      std::swap(grants_[unused_grants_], grants_[unused_grants_ + random_.below(unused)]);
      const Grant& grant = grants_[unused_grants_++];
      key = grant.key;
      request.token = grant.token;
      settled_.back() = grant.seen;
    }
    const std::size_t most = random_.one_in(large_one_in_) ? random_.pick({3000, 110'000}) : 200;
    const std::string value = make_piece(key->name, settled_.size() - 1, random_.below(most));
    request.value = value;
    send(client, request, *key);
    client.pending.back().piece = settled_.size() - 1;
  }

  void send(Client& client, Request request, Key& key) {
    if (request.verb != Verb::kFlush) request.key = key.name;
    encode(request, client.link->to_server);
    request.value = {};
    client.pending.push_back({request, &key, ++moment_, key.floor});
    ++requests_;
  }

  bool take_turn(Client& client) {
    Link& link = *client.link;
    if (!link.take_turn()) return false;
    std::string_view input = link.from_server;
    while (!client.pending.empty()) {
      const std::optional<Reply> reply = decode(client.pending.front().request, input);
      if (!reply) break;
      judge(client.pending.front(), *reply);
      client.pending.pop_front();
    }
    require(input.empty() || !client.pending.empty(), "there is a reply to no request");
    link.from_server.erase(0, link.from_server.size() - input.size());
    return true;
  }

  void judge(const Pending& pending, const Reply& reply) {
    const Request& request = pending.request;
    if (request.reads()) return judge_read(pending, reply);
    if (request.puts()) settled_[pending.piece] = std::min(settled_[pending.piece], ++moment_);
    // Under --auto-lease a set may be a fill, and then it voids no lease.
    const bool replaces =
        request.verb == Verb::kSet && rig_.cache.options.auto_lease_patterns.empty();
    if (request.verb == Verb::kDelete || replaces) {
      pending.key->floor = std::max(pending.key->floor, pending.sent);
    } else if (!request.puts()) {
      for (Key& key : keys_) {
        if (key.name.starts_with(request.key)) key.floor = std::max(key.floor, pending.sent);
      }
    }
  }

  void judge_read(const Pending& pending, const Reply& reply) {
    const std::string& name = pending.key->name;
    if (reply.outcome == Outcome::kGrant) grants_.push_back({pending.key, reply.number, ++moment_});
    if (reply.outcome != Outcome::kOk && reply.value.empty()) return;
    for (const std::uint64_t piece : read_pieces(name, reply.value)) {
      require(reply.outcome != Outcome::kOk || settled_.at(piece) > pending.floor,
              "{} has a value that was deleted or replaced before it was asked for", name);
    }
  }

  // Time passes only when no one can go on.
  void answer_all() {
    for (std::size_t turns = 0;; ++turns) {
      require(turns < 1'000'000, "the server is busy, and gets nowhere");
      bool moved = let_tier_work();
      bool unanswered = false;
      Time next = kNever;
      for (Client& client : clients_) {
        moved |= take_turn(client);
        unanswered |= !client.pending.empty();
        next = std::min(next, client.link->wake_at());
      }
      if (!unanswered) return;
      if (moved) continue;
      require(next != kNever, "a request is never answered");
      rig_.clock.advance(next - rig_.clock.now());
    }
  }

  // Once the tokens that clients have seen are back, any open lease is one that no one knows of.
  void audit_leases() {
    testing::Peer peer(rig_);
    for (const Grant& grant : grants_) {
      peer.ask(fmt::format("lease-set {} {} 0 -1 0\r\n\r\n", grant.key->name, grant.token));
    }
    require(rig_.stat("curr_leases") == 0, "a lease has leaked");

    rig_.clock.advance(std::chrono::seconds(2));
    require(rig_.stat("curr_hold_offs") == 0, "a hold-off has leaked");
  }

  Random random_;
  Tally& tally_;
  testing::FakeTier tier_;
  Rig rig_;
  std::array<Output, kSimulatedThreads> outputs_;
  std::vector<Key> keys_;
  std::deque<Client> clients_;
  const std::size_t large_one_in_;
  const bool packs_;

  Moment moment_ = 0;
  std::vector<Moment> settled_;  // By piece.
  std::vector<Grant> grants_;
  std::size_t unused_grants_ = 0;  // Where they begin.
  std::uint64_t requests_ = 0;
};

}  // namespace

std::uint64_t play_simulation_round(std::uint64_t seed, Tally& tally) {
  return Simulation(seed, tally).play();
}

}  // namespace memlease::checks
