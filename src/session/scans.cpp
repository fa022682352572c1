#include "session/scans.hpp"

#include <fmt/format.h>

#include <map>

#include "base/encoding.hpp"

namespace memlease::scans {
namespace {

// A step goes on until it has seen about this many items, counting an empty shard as a few.
constexpr std::size_t kItemsPerStep = 256;
constexpr std::size_t kShardCost = 4;

class ItemScan : public Task {
 public:
  explicit ItemScan(Cache& cache) : cache_(cache) {}

  Pause step(Output& output, Time now) override {
    Store& store = cache_.store;
    for (std::size_t work = 0; work < kItemsPerStep; work += kShardCost) {
      if (shard_ == store.shard_count() || satisfied()) {
        finish(output);
        return kDone;
      }
      if (slice_ == 0) {
        const std::size_t entries = store.items_in(shard_);
        slices_ = static_cast<unsigned>(std::min<std::size_t>(entries / kItemsPerStep + 1, 255));
      }
      store.visit_slice(shard_, slice_, slices_, now, [&](const Item& item, std::uint64_t cas) {
        ++work;
        if (item.kind() != ItemKind::kDeleted && !satisfied()) visit(item, cas, output, now);
      });
      slice_ = (slice_ + 1) % slices_;
      if (slice_ == 0) ++shard_;
    }
    return now;
  }

 protected:
  virtual void visit(const Item& item, std::uint64_t cas, Output& output, Time now) = 0;
  virtual void finish(Output& output) = 0;
  virtual bool satisfied() const { return false; }

  Cache& cache_;

 private:
  std::size_t shard_ = 0;
  unsigned slice_ = 0;
  unsigned slices_ = 1;
};

class KeyListing final : public ItemScan {
 public:
  KeyListing(Cache& cache, Listing listing, std::uint64_t limit)
      : ItemScan(cache),
        listing_(listing),
        left_(limit),
        start_(cache.clock.unix_now() - cache.clock.now()) {}

 private:
  std::int64_t unix_expiry(const Item& item, std::int64_t for_ever) const {
    return item.expires() == kNever ? for_ever
                                    : whole_seconds(start_ + item.expires() + Item::kTick);
  }

  void visit(const Item& item, std::uint64_t cas, Output& output, Time now) override {
    --left_;
    const std::string_view key = item.key();
    if (listing_ == Listing::kMetadump) {
      output.append(fmt::format("key={} exp={} la={} cas={} fetch={} cls=1 size={} flags={}\n",
                                percent_encode(key), unix_expiry(item, -1),
                                whole_seconds(start_ + now) - item.seconds_idle(now),
                                cache_.options.use_cas ? cas : 0, item.fetched() ? "yes" : "no",
                                item.listed_size(), item.flags()));
    } else if (listing_ == Listing::kMgdump) {
      output.append(is_printable_word(key) ? fmt::format("mg {}\r\n", key)
                                           : fmt::format("mg {} b\r\n", to_base64(key)));
    } else {
      output.append(fmt::format("ITEM {} [{} b; {} s]\r\n", as_word(key), item.value_size(),
                                unix_expiry(item, 0)));
    }
  }
  void finish(Output& output) override {
    output.append(listing_ == Listing::kMgdump ? "EN\r\n" : "END\r\n");
  }
  bool satisfied() const override { return left_ == 0; }

  const Listing listing_;
  std::uint64_t left_;
  const Duration start_;  // The Unix time at which the clock read zero.
};

class SizeCount final : public ItemScan {
 public:
  SizeCount(Cache& cache, std::function<void(const Report&, Output&)> finish)
      : ItemScan(cache), finish_(std::move(finish)) {}
  ~SizeCount() override {
    if (started_) cache_.size_counts.give_back(1);
  }
  SizeCount(const SizeCount&) = delete;
  SizeCount& operator=(const SizeCount&) = delete;

  // The counts can take a megabyte, so only a few are made at a time.
  Pause step(Output& output, Time now) override {
    started_ = started_ || cache_.size_counts.try_take(1);
    return started_ ? ItemScan::step(output, now) : now + std::chrono::milliseconds(10);
  }

 private:
  void visit(const Item& item, std::uint64_t /*cas*/, Output& /*output*/, Time /*now*/) override {
    constexpr std::size_t kStep = 32;
    ++counts_[(item.listed_size() + kStep - 1) / kStep * kStep];
  }
  void finish(Output& output) override {
    Report report;
    for (const auto& [size, count] : counts_) {
      report.emplace_back(std::to_string(size), std::to_string(count));
    }
    finish_(report, output);
  }

  std::function<void(const Report&, Output&)> finish_;
  std::map<std::size_t, std::uint64_t> counts_;
  bool started_ = false;
};

}  // namespace

std::unique_ptr<Task> list_keys(Cache& cache, Listing listing, std::uint64_t limit) {
  return std::make_unique<KeyListing>(cache, listing, limit);
}

std::unique_ptr<Task> count_sizes(Cache& cache,
                                  std::function<void(const Report&, Output&)> finish) {
  return std::make_unique<SizeCount>(cache, std::move(finish));
}

}  // namespace memlease::scans
