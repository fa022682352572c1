// Puts load on any memcached-compatible server on this machine, and prints one line of JSON.
//   cache_load speed|density|replay NAME=VALUE...
// compare.py runs it, and workloads.toml explains the names.

#include <fmt/core.h>

#include <fstream>
#include <numeric>
#include <unordered_map>

#include "plain_client.hpp"
#include "speed.hpp"

namespace memlease::load {
namespace {

// Overfills the cache, and counts the bytes of the keys and values that can be read back. With
// `earlier_keys`, it first writes that many values of `earlier_value` bytes.
void measure_density(const Settings& settings, const Data& data) {
  PlainClient client(settings, data);
  const std::size_t earlier = settings.count("earlier_keys", 0);
  const std::size_t earlier_size = settings.count("earlier_value", 100);
  const std::size_t keys = earlier + data.keys;
  for (std::uint64_t id = 0; id < keys; ++id) {
    client.set(id, id < earlier ? data.value(id, earlier_size) : data.value(id));
  }
  std::size_t payload = 0;
  for (std::uint64_t first = 0; first < keys; first += 500) {
    std::vector<std::uint64_t> ids(std::min<std::size_t>(500, keys - first));
    std::iota(ids.begin(), ids.end(), first);
    for (const std::size_t size : client.get(ids)) payload += size == 0 ? 0 : size + data.key_size;
  }
  fmt::print("{{\"payload\":{}}}\n", payload);
}

// Reads lines of "id size", 64 at a time, and fills each miss.
void replay(const Settings& settings, const Data& data) {
  PlainClient client(settings, data);
  std::ifstream trace(settings.text("trace"));
  require(trace.good(), "no trace");
  std::size_t requests = 0;
  std::size_t misses = 0;
  while (trace) {
    std::vector<std::uint64_t> ids;
    std::unordered_map<std::uint64_t, std::size_t> sizes;
    std::uint64_t id = 0;
    for (std::size_t size = 0; ids.size() < 64 && trace >> id >> size; ++requests) {
      if (sizes.emplace(id, size).second) ids.push_back(id);  // A repeat in a batch is a hit.
    }
    const std::vector<std::size_t> found = client.get(ids);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (found[i] != 0) continue;
      ++misses;
      client.set(ids[i], data.value(ids[i], sizes[ids[i]]));
    }
  }
  fmt::print("{{\"requests\":{},\"misses\":{}}}\n", requests, misses);
}

void run(const std::vector<std::string>& words) {
  Settings settings;
  for (const std::string& word : words) {
    settings.given[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  }
  const Data data(settings);
  if (settings.given.contains("speed")) return measure_speed(settings, data);
  if (settings.given.contains("density")) return measure_density(settings, data);
  require(settings.given.contains("replay"),
          "usage: cache_load speed|density|replay NAME=VALUE...");
  replay(settings, data);
}

}  // namespace
}  // namespace memlease::load

int main(int argc, char** argv) {
  try {
    memlease::load::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cache_load: %s\n", error.what());
    return 1;
  }
}
