#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>

namespace memlease::load {

// The name=value words of the command line.
struct Settings {
  std::string text(const std::string& name, const std::string& fallback = "") const {
    return given.contains(name) ? given.at(name) : fallback;
  }
  double number(const std::string& name, double fallback) const {
    return given.contains(name) ? std::stod(given.at(name)) : fallback;
  }
  std::size_t count(const std::string& name, std::size_t fallback) const {
    return static_cast<std::size_t>(number(name, static_cast<double>(fallback)));
  }

  std::map<std::string, std::string> given;
};

inline void require(bool holds, std::string_view complaint) {
  if (!holds) throw std::runtime_error(std::string(complaint));
}

// Keys and values are functions of an id, and incompressible, so any reply can be checked alone.
class Data {
 public:
  explicit Data(const Settings& settings)
      : key_size(settings.count("key", 20)),
        keys(settings.count("keys", 1'000'000)),
        least_(settings.number("value", 32)),
        most_(settings.number("value_max", least_)),
        noise_(3 << 20, '\0') {
    require(key_size >= kDigitsPerWord && least_ >= 1, "needs key >= 11 and value >= 1");
    std::mt19937_64 random(7);
    for (char& byte : noise_) byte = static_cast<char>(random());
  }

  void append_key(std::string& to, std::uint64_t id) const {
    constexpr std::string_view kDigits =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < key_size; ++i, bits >>= 6) {
      if (i % kDigitsPerWord == 0) bits = mix(id + i + 1);  // One to one, so keys never collide.
      to += kDigits[bits & 63];
    }
  }
  // Log-uniform between the two bounds.
  std::size_t size_of(std::uint64_t id) const {
    const double share = std::ldexp(static_cast<double>(mix(id + 99) >> 11), -53);
    return static_cast<std::size_t>(most_ == least_ ? least_
                                                    : least_ * std::pow(most_ / least_, share));
  }
  std::string_view value(std::uint64_t id, std::size_t size) const {
    return std::string_view(noise_).substr(mix(id) & 0xfffff, size);
  }
  std::string_view value(std::uint64_t id) const { return value(id, size_of(id)); }

  const std::size_t key_size;
  const std::size_t keys;

 private:
  static constexpr std::size_t kDigitsPerWord = 11;

  static std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
    return x ^ (x >> 31);
  }

  const double least_;
  const double most_;
  std::string noise_;
};

}  // namespace memlease::load
