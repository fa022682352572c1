#include "workload.hpp"

#include <fmt/core.h>

#include <random>

#include "protocol/binary_format.hpp"

namespace memlease::bench {
namespace {

std::string binary_request(std::uint8_t opcode, std::uint8_t extras_size, std::string_view key,
                           std::string_view value) {
  const binary::Header header{
      .magic = binary::kRequestMagic,
      .opcode = opcode,
      .key_size = static_cast<std::uint16_t>(key.size()),
      .extras_size = extras_size,
      .body_size = static_cast<std::uint32_t>(extras_size + key.size() + value.size())};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header)
      .append(extras_size, '\0')
      .append(key)
      .append(value);
}

}  // namespace

std::string key_for(std::uint64_t id) { return fmt::format("key:{:016x}", id); }

std::string get_request(Spelling spelling, std::string_view key) {
  if (spelling == Spelling::kBinary) return binary_request(0x00, 0, key, "");
  return spelling == Spelling::kText ? fmt::format("get {}\r\n", key)
                                     : fmt::format("mg {} v f\r\n", key);
}

std::string set_request(Spelling spelling, std::string_view key) {
  if (spelling == Spelling::kBinary) return binary_request(0x01, 8, key, kValue);
  return spelling == Spelling::kText
             ? fmt::format("set {} 0 3600 {}\r\n{}\r\n", key, kValue.size(), kValue)
             : fmt::format("ms {} {} T3600\r\n{}\r\n", key, kValue.size(), kValue);
}

std::vector<std::string> pipelines(Spelling spelling, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<std::string> all(kKeys / kDepth);
  for (std::string& pipeline : all) {
    for (std::size_t i = 0; i < kDepth; ++i) {
      pipeline +=
          (random() % 10 == 0 ? set_request : get_request)(spelling, key_for(random() % kKeys));
    }
  }
  return all;
}

testing::Rig& full_rig() {
  static const auto rig = [] {
    auto made =
        std::make_unique<testing::Rig>(CacheOptions{.memory_limit = 512 << 20, .threads = 2});
    testing::Peer filler(*made);
    for (std::uint64_t id = 0; id < kKeys; ++id)
      filler.ask(set_request(Spelling::kText, key_for(id)));
    return made;
  }();
  return *rig;
}

}  // namespace memlease::bench
