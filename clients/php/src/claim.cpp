#include "claim.hpp"

namespace memlease::php {

Zval Claim::read(const Cache& cache, std::string_view key) {
  const Wait wait = HeldKeys::wait_for({&key, 1});
  Lease lease(*cache.client, key, wait);
  for (; lease.is_hit(); lease.reject(wait)) {
    const std::optional<ItemView> item = lease.item();
    if (Zval value = item ? Decoder(cache.codec).decode(item) : Zval::null()) return value;
  }
  hold(cache, std::move(lease));
  return {};
}

void Claim::refresh(const Cache& cache, std::string_view key) {
  const Items items = cache.client->gets(key);
  if (const std::optional<ItemView> item = items[0]) {
    cache_ = cache;
    replacement_ = {std::string(key), item->cas};
    return;
  }
  // A value can still be in the gutter, where there is no cas.
  const Wait wait = HeldKeys::wait_for({&key, 1});
  Lease lease(*cache.client, key, wait);
  if (lease.is_hit() && !items.error().empty()) lease.reject(wait);
  if (!lease.is_hit()) hold(cache, std::move(lease));
}

void Claim::hold(const Cache& cache, Lease lease) {
  cache_ = cache;
  const std::string_view key = lease_.emplace(std::move(lease)).key();
  held_.emplace(std::span(&key, 1));
}

// Only a lease learns of a remote marker, so a replacement assumes one.
bool Claim::needs_primary() const {
  return replacement_ || (lease_ && lease_->source() == Source::kPrimary);
}

bool Claim::fill(const zval* value, Expiry expiry) {
  if (!cache_) return false;
  // Encoding may run the application's code, which may release this.
  const Stored stored = Codec(cache_->codec).encode(value);
  const std::string_view bytes = stored.bytes.text();
  bool kept = lease_ && lease_->fill({bytes, stored.flags, expiry});
  if (replacement_) {
    kept = cache_->client->cas({replacement_->key, bytes, stored.flags, expiry}, replacement_->cas)
               .done();
  }
  release();
  return kept;
}

void Claim::release() {
  lease_.reset();
  held_.reset();
  replacement_.reset();
  cache_.reset();
}

}  // namespace memlease::php
