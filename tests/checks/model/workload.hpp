#pragma once

#include "model/model.hpp"
#include "random.hpp"

namespace memlease::checks {

// Makes up requests that are likely to meet something: a CAS that matches, a lease that is open.
class Workload {
 public:
  // Only the first keys get leases and hold-offs, so that the lease table never fills.
  static constexpr std::size_t kLeasedKeys = 24;
  static constexpr std::string_view kAutoLeasePrefix = "auto:";

  static std::vector<std::string> make_keys(Random& random, std::size_t count);

  // It keeps the live data within `budget`.
  Workload(Random& random, Model& model, std::size_t max_item_size, std::size_t budget)
      : random_(random), model_(model), max_item_size_(max_item_size), budget_(budget) {}

  // Moves to other numbers of keys and sizes of value, so that the index must grow and shrink.
  void change_phase();
  // Returns the request's key.
  Model::Key& make(bool binary, Request& request);
  // One that is not under --auto-lease.
  Model::Key& pick_plain_key();
  Request make_keyless(bool binary);

 private:
  Verb pick_verb(const Model::Key& key, bool leased);
  std::int64_t pick_exptime();
  std::uint64_t pick_cas(const Model::Key& key);
  std::uint64_t pick_token(const Model::Key& key);
  std::string_view pick_value();
  void add_read_options(Request& request);
  void add_put_options(const Model::Key& key, Request& request);
  void add_count_options(Request& request);
  void add_delete_options(bool leased, Request& request);

  Random& random_;
  Model& model_;
  const std::size_t max_item_size_;
  const std::size_t budget_;
  std::size_t active_keys_ = 1;
  std::size_t usual_size_ = 1;
  std::size_t usual_pool_ = 1;
  std::size_t large_one_in_ = 1;
  std::string digits_;
};

}  // namespace memlease::checks
