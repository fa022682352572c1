#include "model/model_round.hpp"

#include <unordered_map>

#include "audit.hpp"
#include "fake_tier.hpp"
#include "image.hpp"
#include "model/workload.hpp"
#include "rig.hpp"
#include "violation.hpp"

namespace memlease::checks {
namespace {

using std::chrono::milliseconds;
using testing::Peer;
using testing::Rig;

constexpr std::size_t kMemory = 512 * 1024;  // The least: it is raised, and lowered again.
constexpr std::size_t kThreads = 2;
constexpr std::size_t kBinaryClients = 2;

CacheOptions pick_options(Random& random) {
  CacheOptions options{.memory_limit = kMemory,
                       .max_item_size = random.pick<std::size_t>({4096, 40'000}),
                       .threads = kThreads,
                       .may_evict = !random.one_in(4),
                       .leases = {milliseconds(random.pick({250, 1700, 10'000})),
                                  random.pick<std::size_t>({1, 2, 2, 3})},
                       .stale_for = milliseconds(random.pick({0, 0, 1500}))};
  if (random.one_in(6)) options.gutter_ttl = milliseconds(2500);
  if (random.one_in(2)) options.auto_lease_patterns = {std::string(Workload::kAutoLeasePrefix)};
  return options;
}

class ModelRound {
 public:
  ModelRound(std::uint64_t seed, Tally& tally)
      : random_(seed),
        tally_(tally),
        options_(pick_options(random_)),
        roomy_(random_.one_in(3)),
        model_(options_, Workload::make_keys(random_, random_.pick({50, 3000, 3000, 3000, 12'000})),
               roomy_, ManualClock().unix_now() + Duration(random_.below(1'000'000)),
               [this](const Model::Key& key) { return has_item(key); }),
        workload_(random_, model_, options_.max_item_size, roomy_ ? kMemory * 7 / 10 : SIZE_MAX),
        pace_(random_.pick({1, 5, 30, 300})),
        has_tier_(random_.one_in(3)),
        packs_(!random_.one_in(3)) {
    for (Model::Key& key : model_.keys()) by_name_[key.name] = &key;
    start_server();
  }

  std::uint64_t play() {
    const std::uint64_t length = random_.pick({3'000, 30'000, 100'000});
    workload_.change_phase();
    while (operations_ < length) {
      if (random_.one_in(40)) disturb();
      if (packs_ && random_.one_in(2)) let_packer_step();
      step();
    }
    stop_server();
    return length;
  }

 private:
  struct Client {
    std::optional<Peer> peer;
    Request request;
    Model::Key* waits_for = nullptr;
  };

  void start_server() {
    options_.seed = random_.next();
    rig_.emplace(options_, model_.now());
    rig_->packs_eagerly = !roomy_ && !random_.one_in(4);
    tier_.emplace();
    if (has_tier_) rig_->cache.tiers.add(*tier_);
    rig_->cache.store.set_eviction_listener([this](const Item& item, Time) {
      evicted_.push_back(by_name_.at(item.key()));
      ++evictions_heard_;
    });
    evictions_heard_ = 0;
    index_segments_ = StoreInspector::table(rig_->cache.store).segments.low();
    inspector_.emplace(*rig_);
    for (std::size_t number = 0; number < clients_.size(); ++number) connect(number);
  }

  void stop_server() {
    for (std::size_t number = 0; number < clients_.size(); ++number) disconnect(number);
    inspector_.reset();
    rig_->stop_packing();
    audit_released(rig_->cache);
    audit_books(rig_->cache);
    const Stats stats = rig_->cache.stats();
    tally_["evictions"] += stats["evictions"];
    tally_["bytes compacted"] += stats["compacted_bytes"];
    tally_["writes refused for lack of memory"] += stats["store_no_memory"];
    tally_["fills stored"] += stats["lease_fills"];
    tally_["fills refused"] += stats["lease_fills_refused"];
    tally_["leases timed out"] += stats["lease_timeouts"];
    tally_["packed values read"] += stats["packed_hits"];
    tally_["packed items promoted"] += stats["packed_promotions"];
    tally_["dictionaries replaced"] += stats["dictionary_changes"] / 2;
    require(stats["packed_damaged"] == 0, "a packed value is damaged");
    tally_["waits"] += stats["lease_waits"];
  }

  void restart() {
    stop_server();
    const std::uint64_t packed = rig_->stat("packed_items");
    const std::string image = save_image(rig_->background());
    model_.restart(Duration(random_.below(1'500'000)));
    options_.memory_limit = random_.pick({kMemory, kMemory, kMemory, 2 * kMemory, 16 * kMemory});
    start_server();
    require(load_image(rig_->background(), image), "the snapshot is rejected");
    note_evictions();
    for (Model::Key& key : model_.keys()) model_.sync(key);
    ++tally_["restarts"];
    if (packed != 0 && rig_->stat("packed_items") != 0) ++tally_["restarts with packed items"];
  }

  void connect(std::size_t number) { clients_[number].peer.emplace(*rig_, number % kThreads); }
  void disconnect(std::size_t number) {
    if (std::exchange(clients_[number].waits_for, nullptr) != nullptr) --waiting_;
    clients_[number].peer.reset();
    model_.disconnect(number);
  }

  bool has_item(const Model::Key& key) {
    return inspector_->ask("me " + key.name + "\r\n") != "EN\r\n";
  }

  void step() {
    const std::size_t number = random_.below(clients_.size());
    Client& client = clients_[number];
    if (client.waits_for != nullptr) return pass_time(Duration(random_.below(4000)));
    ++operations_;
    if (random_.one_in(20'000)) {
      client.request = workload_.make_keyless(number < kBinaryClients);
      const std::optional<Reply> reply = send(client);
      require(reply && reply->outcome == Outcome::kOk, "a flush has failed");
      model_.run_keyless(client.request);
      ++tally_["flushes and prefix deletes"];
      finish_prefix_delete();
    } else {
      run_keyed(number, workload_.make(number < kBinaryClients, client.request));
    }
    poll_waiters();
  }

  // The model voids leases at once, and the server soon. Often the items are left for later.
  void finish_prefix_delete() {
    if (roomy_ || !options_.may_evict || random_.one_in(2)) return maintain();
    for (std::size_t shard = 0; shard < rig_->cache.store.shard_count(); ++shard) {
      rig_->cache.leases.settle(shard, rig_->clock.now());
    }
  }

  void run_keyed(std::size_t number, Model::Key& key) {
    Client& client = clients_[number];
    Request& request = client.request;
    // A connection with several misses of one key has a check of its own.
    if (key.automatic && key.misses[number] && request.verb == Verb::kGet) return;
    const bool plain_read = request.verb == Verb::kGet || request.verb == Verb::kLeaseGet;
    // A read of a packed value may evict another of the same multiget, before or after it is read.
    if (plain_read && !packs_ && !key.automatic && !request.meta() && random_.one_in(8)) {
      return run_multiget(number);
    }
    // Silence would hide a lack of memory, and what became of a fill under --auto-lease.
    request.quiet =
        request.has_quiet_form() && options_.may_evict && !key.automatic && random_.one_in(8);
    if (request.quiet) ++tally_["quiet requests"];

    const bool must_fetch = model_.must_fetch(key, request) && !is_being_fetched(key);
    const std::uint64_t fetches = fetches_;
    const std::optional<Reply> reply = send(client);
    const bool refused = reply && reply->outcome == Outcome::kNoMemory;
    require(fetches_ != fetches || !must_fetch || refused, "{} is not fetched", describe(request));
    judge(&Model::run, number, key, reply);
    if (reply) return;
    client.waits_for = &key;
    ++waiting_;
  }

  void run_multiget(std::size_t number) {
    Client& client = clients_[number];
    std::vector<Request> requests(random_.between(2, 5), client.request);
    sent_.clear();
    for (Request& request : requests) {
      if (request.verb == Verb::kGet) request.key = workload_.pick_plain_key().name;
      request.opens = &request == &requests.front();
      request.closes = &request == &requests.back();
      encode(request, sent_);
    }
    transmit(client);
    const std::string replies = received_;
    std::string_view input = replies;
    for (const Request& request : requests) {
      const std::optional<Reply> reply = decode(client.request = request, input);
      require(reply.has_value(), "a multiget is not answered");
      judge(&Model::run, number, *by_name_.at(request.key), reply);
    }
    require(input.empty(), "the reply to a multiget is out of step");
    ++tally_["multigets"];
  }

  bool is_being_fetched(const Model::Key& key) const {
    return std::ranges::count(tier_->fetches, key.name, &testing::FakeTier::Fetch::key) != 0;
  }

  // Any request may come between two of its steps.
  void let_packer_step() {
    rig_->packer().step(rig_->clock.now());
    note_evictions();
  }

  void put_copy_below() {
    Model::Key& key = model_.keys()[random_.below(random_.pick<std::size_t>({4, 24, 50}))];
    if (model_.item_of(key) != nullptr || is_being_fetched(key)) return;
    const Duration life = random_.pick<Duration>({milliseconds(300), std::chrono::hours(1)});
    key.below = {std::to_string(random_.below(1000)), random_.below(3), model_.now() + life};
    tier_->copies[key.name] = {key.below->value, key.below->flags, rig_->clock.now() + life};
  }

  void finish_fetch(std::size_t number) {
    Model::Key& key = *by_name_.at(tier_->fetches[number].key);
    const bool fails = random_.one_in(8);
    const bool kept = tier_->finish(number, rig_->background(), fails);
    note_evictions();
    if (!fails) model_.arrive(key, kept);
    ++tally_[kept ? "fetches kept" : fails ? "fetches failed" : "fetches overtaken"];
  }

  std::optional<Reply> send(Client& client) {
    sent_.clear();
    encode(client.request, sent_);
    transmit(client);
    return receive(client);
  }

  // Some requests go in two parts, so that a large value is an upload. Their fetches end at once,
  // or else are not waited for, and end later.
  void transmit(Client& client) {
    const bool late = random_.one_in(3);
    const std::size_t earlier = tier_->fetches.size();
    tier_->next_patience = milliseconds(late ? 0 : 100);
    const std::string_view bytes = sent_;
    const bool splits = bytes.size() > 700 && client.request.puts()
                            ? random_.one_in(2)
                            : !has_tier_ && random_.one_in(50);
    const std::size_t split = splits ? random_.below(bytes.size()) : 0;
    received_ = client.peer->ask(bytes.substr(0, split == 0 ? bytes.size() : split));
    if (split != 0) received_ += client.peer->ask(bytes.substr(split));
    fetches_ += tier_->fetches.size() - earlier;
    if (late || tier_->fetches.size() == earlier) return;
    while (tier_->fetches.size() > earlier) finish_fetch(earlier);
    received_ += client.peer->poll();
  }

  std::optional<Reply> receive(const Client& client) const {
    std::string_view input = received_;
    std::optional<Reply> reply = decode(client.request, input);
    if (!input.empty() || reply.has_value() == client.peer->waiting()) {
      violate("the reply to {} is out of step", describe(client.request));
    }
    return reply;
  }

  // One waiter's answer may let another go on.
  void poll_waiters() {
    for (std::size_t before = 0; waiting_ != 0 && before != waiting_;) {
      before = waiting_;
      for (std::size_t number = 0; number < clients_.size(); ++number) {
        Client& client = clients_[number];
        if (client.waits_for == nullptr) continue;
        received_ = client.peer->poll();
        const std::optional<Reply> reply = receive(client);
        judge(&Model::resume, number, *client.waits_for, reply);
        if (!reply) continue;
        if (reply->outcome == Outcome::kOk && model_.item_of(*client.waits_for) == nullptr) {
          ++tally_["waits answered by a value that was not stored"];
        }
        client.waits_for = nullptr;
        --waiting_;
      }
    }
  }

  void judge(decltype(&Model::run) rule, std::size_t number, Model::Key& key,
             const std::optional<Reply>& reply) {
    const Request& request = clients_[number].request;
    const auto apply = [&] { (model_.*rule)(number, key, request, reply ? &*reply : nullptr); };
    try {
      if (!note_evictions(&key)) return apply();
      // The request itself evicted its key: before it took effect, or after.
      Model::Key before = key;
      try {
        model_.evict(key);
        apply();
      } catch (const Violation&) {
        before.footprint = key.footprint;
        key = before;
        apply();
      }
      model_.sync(key);
    } catch (const Violation& violation) {
      violate("operation {}, client {}: {}: {}", operations_, number, describe(request),
              violation.what());
    }
  }

  // Tells the model of them, but for `spared`. Returns whether that one may be among them.
  bool note_evictions(const Model::Key* spared = nullptr) {
    std::uint64_t counted = 0;
    for (std::size_t thread = 0; thread <= rig_->cache.packer_thread(); ++thread) {
      counted += rig_->cache.store.writer(thread).evictions.get();
    }
    if (evicted_.empty() && counted == evictions_heard_) return false;
    require(!roomy_ && options_.may_evict, "an item is evicted, with {} bytes live",
            model_.footprint());
    const bool unheard = counted != std::exchange(evictions_heard_, counted);
    const bool among = unheard || std::ranges::count(evicted_, spared) != 0;
    for (Model::Key* key : evicted_) {
      if (key != spared) model_.evict(*key);
    }
    evicted_.clear();
    for (Model::Key& key : model_.keys().first(unheard ? model_.keys().size() : 0)) {
      if (&key != spared) model_.sync(key);
    }
    return among;
  }

  void pass_time(Duration by) {
    rig_->clock.advance(by);
    model_.advance(by);
    if (waiting_ == 0) return;
    rig_->background().begin();  // A delayed flush takes effect.
    poll_waiters();
  }

  void maintain() {
    rig_->maintain();
    note_evictions();
    const std::size_t segments = StoreInspector::table(rig_->cache.store).segments.low();
    if (segments != index_segments_)
      ++tally_[segments > index_segments_ ? "index grew" : "index shrank"];
    index_segments_ = segments;
  }

  void disturb() {
    if (has_tier_) put_copy_below();
    if (!tier_->fetches.empty()) finish_fetch(random_.below(tier_->fetches.size()));
    const std::uint32_t chance = random_.below(2000);
    if (chance == 0) {
      restart();
    } else if (chance < 3) {
      rig_->cache.store.set_memory_limit(std::max(options_.memory_limit / 4, kMemory) *
                                         random_.pick({1, 1, 1, 2}));
    } else if (chance < 7) {
      workload_.change_phase();
    } else if (chance < 8) {
      pass_time(std::chrono::seconds(random_.below(20'000)));
    } else if (chance < 16) {
      const std::size_t number = random_.below(clients_.size());
      disconnect(number);
      connect(number);
    } else if (chance < 50) {
      maintain();
    } else if (chance < 80) {
      pass_time(milliseconds(random_.between(900, 1300)));  // Past a hold-off, within a lease.
    } else {
      pass_time(Duration(random_.below(pace_ * 1000)));
    }
    poll_waiters();
  }

  Random random_;
  Tally& tally_;
  CacheOptions options_;
  const bool roomy_;
  Model model_;
  Workload workload_;
  const std::uint64_t pace_;  // The most milliseconds that usually pass at once.
  const bool has_tier_;
  const bool packs_;
  std::unordered_map<std::string_view, Model::Key*> by_name_;

  std::optional<testing::FakeTier> tier_;
  std::uint64_t fetches_ = 0;
  std::optional<Rig> rig_;
  std::optional<Peer> inspector_;
  std::array<Client, Model::kClients> clients_;
  std::size_t waiting_ = 0;
  std::vector<Model::Key*> evicted_;
  std::uint64_t evictions_heard_ = 0;  // A full index evicts without a word.
  std::size_t index_segments_ = 0;
  std::uint64_t operations_ = 0;
  std::string sent_;
  std::string received_;
};

}  // namespace

std::uint64_t play_model_round(std::uint64_t seed, Tally& tally) {
  return ModelRound(seed, tally).play();
}

}  // namespace memlease::checks
