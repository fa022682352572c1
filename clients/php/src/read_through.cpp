#include "read_through.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "claim.hpp"
#include "keys.hpp"

namespace memlease::php {
namespace {

Zval call(Callable callable, std::span<zval> arguments) {
  // A built-in function, unlike the application's own, refuses arguments that it does not name.
  const zend_function* const function = callable.target.function_handler;
  if (function != nullptr && function->type == ZEND_INTERNAL_FUNCTION) {
    arguments = arguments.first(std::min<std::size_t>(arguments.size(), function->common.num_args));
  }
  Zval result;
  callable.call.retval = result.get();
  callable.call.params = arguments.data();
  callable.call.param_count = static_cast<std::uint32_t>(arguments.size());
  protect([&] { zend_call_function(&callable.call, &callable.target); });
  check_exception();
  return Zval::copy(result.get());
}

class Batch {
 public:
  // `keys` must not repeat.
  Batch(const Cache& cache, Keys keys, Expiry expiry, const Callable& loader)
      : cache_(cache),
        keys_(std::move(keys)),
        expiry_(expiry),
        loader_(loader),
        fetch_(*cache.client, keys_.views()),
        values_(keys_.size()) {}

  Zval run() {
    const Wait wait = HeldKeys::wait_for(keys_.views());
    do {
      for (auto step = fetch_.next(wait); !step.empty(); step = fetch_.next(wait)) fill(step);
    } while (!decode_hits());

    Zval result = Zval::array(keys_.size());
    for (std::size_t i = 0; i < keys_.size(); ++i) result.put(keys_[i], std::move(values_[i]));
    return result;
  }

 private:
  // Returns whether all were of use. The others are asked for again.
  bool decode_hits() {
    Decoder decoder(cache_.codec);
    bool all = true;
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      if (values_[i] || !fetch_.is_hit(i)) continue;
      const std::optional<ItemView> item = fetch_[i];
      values_[i] = item ? decoder.decode(item) : Zval::null();
      if (values_[i]) continue;
      fetch_.reject(i);
      all = false;
    }
    return all;
  }

  void fill(std::span<const std::size_t> step) {
    std::vector<std::string_view> keys;
    for (const std::size_t i : step) keys.push_back(keys_.views()[i]);
    const HeldKeys holding(keys);
    load(step, fetch_.source());
    std::vector<Stored> stored;
    std::vector<Loaded> loaded;
    for (const std::size_t i : step) {
      const Stored& item = stored.emplace_back(cache_.codec.encode(values_[i].get()));
      loaded.push_back({item.bytes.text(), item.flags, expiry_});
    }
    fetch_.fill(loaded);
  }

  void load(std::span<const std::size_t> indexes, Source source) {
    Zval missing = Zval::array(indexes.size());
    for (const std::size_t i : indexes)
      add_next_index_str(missing.get(), zend_string_copy(keys_[i]));
    std::array<zval, 2> arguments{*missing.get()};
    ZVAL_BOOL(&arguments[1], source == Source::kPrimary);
    const Zval rows = call(loader_, arguments);
    if (Z_TYPE_P(rows.get()) != IS_ARRAY) {
      throw std::invalid_argument(std::string("the loader must return an array, not ") +
                                  zend_zval_type_name(rows.get()));
    }
    HashTable* const by_key = Z_ARR_P(rows.get());
    std::size_t found = 0;
    for (const std::size_t i : indexes) {
      const zval* const row = zend_symtable_find(by_key, keys_[i]);
      values_[i] = row == nullptr ? Zval::null() : Zval::copy(row);
      found += row == nullptr ? 0 : 1;
    }
    // Otherwise a list of rows would be cached as so many nulls.
    if (found != zend_hash_num_elements(by_key)) {
      throw std::invalid_argument(
          "the loader must return values by key, for only the keys that it is given");
    }
  }

  const Cache& cache_;
  const Keys keys_;
  const Expiry expiry_;
  const Callable& loader_;
  Fetch fetch_;
  std::vector<Zval> values_;
};

Keys without_repeats(const Keys& keys) {
  Zval set = Zval::array(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) set.put(keys[i], Zval::null());
  return Keys::keys_of(Z_ARR_P(set.get()));
}

}  // namespace

Zval get_or_fill(const Cache& cache, std::string_view key, Expiry expiry, const Callable& loader) {
  Claim claim;
  if (Zval cached = claim.read(cache, key)) return cached;
  zval needs_primary;
  ZVAL_BOOL(&needs_primary, claim.needs_primary());
  Zval loaded = call(loader, {&needs_primary, 1});
  claim.fill(loaded.get(), expiry);
  return loaded;
}

Zval get_or_fill(const Cache& cache, HashTable* keys, Expiry expiry, const Callable& loader) {
  return Batch(cache, without_repeats(Keys::values_of(keys)), expiry, loader).run();
}

}  // namespace memlease::php
