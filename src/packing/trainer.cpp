#include "packing/trainer.hpp"

namespace memlease {
namespace {

constexpr std::size_t kSampleBytesPerByte = 16;  // Of the dictionary.
constexpr std::size_t kLongestSample = 16 * 1024;
constexpr std::size_t kFewestSamples = 16;
constexpr std::size_t kHeldOutOneIn = 16;
constexpr std::size_t kMostHeldOut = 512;

// One value in so many is also packed without the dictionary, and so many of those make a verdict.
constexpr std::size_t kComparedOneIn = 32;
constexpr unsigned kComparisons = 96;
constexpr double kDriftedBelow = 0.85;
// In any case it samples again once this many times the memory has been packed.
constexpr std::size_t kMemoriesBetweenSamples = 16;
// A new dictionary costs memory, so it must pack this much smaller.
constexpr double kWorthAdding = 0.95;

}  // namespace

bool Trainer::forget_if_flushed() {
  if (generation_ == dictionaries_.generation()) return false;
  generation_ = dictionaries_.generation();
  end_sampling();
  return true;
}

void Trainer::begin_sampling() {
  sampling_ = true;
  bytes_since_sampling_ = 0;
}

void Trainer::end_sampling() {
  sampling_ = false;
  bytes_since_sampling_ = 0;
  std::string().swap(samples_);
  sizes_ = std::vector<std::size_t>();
  held_out_ = std::vector<std::string>();
  charge_.set(0);
  recent_ = {};
}

bool Trainer::has_enough() const {
  // Large values give few samples, and it must not wait for ever.
  return sampling_ && (samples_.size() >= kSampleBytesPerByte * dictionaries_.size_for_new() ||
                       bytes_since_sampling_ >= store_.memory_limit() / 2);
}

void Trainer::note_value(std::string_view value) {
  bytes_since_sampling_ += value.size();
  ++values_seen_;
  if (!sampling_) return watch_for_drift(value);
  if (has_enough()) return;
  const std::size_t size = dictionaries_.size_for_new();
  const std::string_view sample = value.substr(0, std::min(kLongestSample, size / 4));
  if (values_seen_ % kHeldOutOneIn == 0 && held_out_.size() < kMostHeldOut) {
    held_out_.emplace_back(sample);
    return;
  }
  samples_.reserve(kSampleBytesPerByte * size + kLongestSample);
  samples_ += sample;
  sizes_.push_back(sample.size());
  charge_.set(samples_.size() + sizes_.capacity() * sizeof(std::size_t));
}

void Trainer::watch_for_drift(std::string_view value) {
  const std::size_t memory = store_.memory_limit();
  Dictionary* const current = dictionaries_.at(dictionaries_.current());
  if (bytes_since_sampling_ >=
      (current == nullptr ? memory / 4 : memory * kMemoriesBetweenSamples)) {
    return begin_sampling();
  }
  if (current == nullptr || values_seen_ % kComparedOneIn != 0) return;
  recent_.with += encoder_.measure(value, current);
  recent_.without += encoder_.measure(value, nullptr);
  if (++recent_.values < kComparisons) return;
  const double advantage = std::exchange(recent_, {}).advantage();
  if (usual_advantage_ == 0) usual_advantage_ = advantage;
  if (advantage < usual_advantage_ * kDriftedBelow) begin_sampling();
}

std::size_t Trainer::measure_held_out(Dictionary* dictionary) {
  std::size_t size = 0;
  for (const std::string& sample : held_out_) size += encoder_.measure(sample, dictionary);
  return size;
}

unsigned Trainer::conclude() {
  if (sizes_.size() < kFewestSamples || held_out_.empty()) {
    end_sampling();
    return Dictionaries::kNone;
  }
  const std::size_t without = measure_held_out(nullptr);
  unsigned best = Dictionaries::kNone;
  std::size_t best_size = without;
  for (unsigned number = 1; number < Dictionaries::kEnd; ++number) {
    if (!dictionaries_.is_usable(number)) continue;
    const std::size_t size = measure_held_out(dictionaries_.at(number));
    dictionaries_.at(number)->stop_packing();
    if (size >= best_size) continue;
    best = number;
    best_size = size;
  }

  const std::size_t size = std::min(dictionaries_.size_for_new(), samples_.size() / 4);
  std::unique_ptr<Dictionary> trained = Dictionary::train(samples_, sizes_, size, store_.heap());
  const std::size_t trained_size = trained ? measure_held_out(trained.get()) : without;
  const bool wins =
      static_cast<double>(trained_size) < kWorthAdding * static_cast<double>(best_size);
  const unsigned number = dictionaries_.free_number();
  if (wins && number != Dictionaries::kNone) {
    dictionaries_.add(best = number, std::move(trained), generation_);
  }
  dictionaries_.make_current(best);
  // If the winner found no place, the drift shows again soon.
  usual_advantage_ = Comparison{wins ? trained_size : best_size, without}.advantage();
  end_sampling();
  return wins && number == Dictionaries::kNone ? dictionaries_.least_used() : Dictionaries::kNone;
}

}  // namespace memlease
