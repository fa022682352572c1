#pragma once

#include <string>
#include <vector>

#include "packing/codec.hpp"
#include "packing/dictionaries.hpp"

namespace memlease {

// Keeps the current dictionary suited to the values that are being packed. It samples them when
// there is none, when the current one has lost some of its advantage, and now and then in any case.
class Trainer {
 public:
  Trainer(Dictionaries& dictionaries, Encoder& encoder, Store& store)
      : dictionaries_(dictionaries),
        encoder_(encoder),
        store_(store),
        generation_(dictionaries.generation()),
        charge_(store.heap()) {}

  // Starts afresh if there was a flush. Returns whether there was.
  bool forget_if_flushed();
  void begin_sampling();
  bool is_sampling() const { return sampling_; }
  // For each value that may be worth packing.
  void note_value(std::string_view value);
  bool has_enough() const;
  // Picks the best dictionary for the samples, old or new. Returns one that must be freed before a
  // better one can be added, or kNone.
  unsigned conclude();

 private:
  // Sizes that the same values pack to.
  struct Comparison {
    double advantage() const { return static_cast<double>(without) / static_cast<double>(with); }

    std::size_t with = 0;
    std::size_t without = 0;
    unsigned values = 0;
  };

  void watch_for_drift(std::string_view value);
  std::size_t measure_held_out(Dictionary* dictionary);
  void end_sampling();

  Dictionaries& dictionaries_;
  Encoder& encoder_;
  Store& store_;
  std::uint64_t generation_;

  bool sampling_ = false;
  std::size_t bytes_since_sampling_ = 0;  // Since it began, or ended.
  std::size_t values_seen_ = 0;
  std::string samples_;
  std::vector<std::size_t> sizes_;
  std::vector<std::string> held_out_;  // To judge by.
  Charge charge_;

  double usual_advantage_ = 0;
  Comparison recent_;
};

}  // namespace memlease
