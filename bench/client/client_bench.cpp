// Reads through the client library, beside the same reads through libmemcached: one thread, the
// same two servers, the same keys placed by the same ketama, and every read a hit.

#include <benchmark/benchmark.h>
#include <libmemcached/memcached.h>

#include <array>
#include <memory>

#include "memlease/client.hpp"
#include "support/daemon.hpp"

namespace memlease {
namespace {

using namespace std::chrono_literals;
using Keys = std::span<const std::string>;

constexpr std::size_t kKeyCount = 1000;

const std::array<testing::Daemon, 2>& daemons() {
  static const std::array<testing::Daemon, 2> kDaemons{testing::Daemon({"-m", "256"}),
                                                       testing::Daemon({"-m", "256"})};
  return kDaemons;
}

Client make_client() {
  Config config = Config::for_servers(
      {Address::parse(daemons()[0].address()), Address::parse(daemons()[1].address())});
  config.connection.timeout = 5s;  // libmemcached's default.
  return Client(config);
}

// Times `read`, which returns the bytes of the values that it got for some keys.
template <typename Read>
void measure(benchmark::State& state, const Read& read) {
  const auto batch = static_cast<std::size_t>(state.range(0));
  const auto size = static_cast<std::size_t>(state.range(1));
  std::vector<std::string> keys;
  Client writer = make_client();
  for (std::size_t i = 0; i < kKeyCount; ++i) {
    keys.push_back("user:profile:" + std::to_string(1'000'000 + i));
    const Status status = writer.set(keys.back(), std::string(size, 'v'), 0s);
    if (!status.ok()) return state.SkipWithError(status.error.c_str());
  }

  std::size_t first = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    if (read(Keys(keys).subspan(first, batch)) != batch * size) {
      state.SkipWithError("a read missed");
      break;
    }
    first = (first + batch) % kKeyCount;
  }
}

std::size_t bytes_of(const Value& value) { return value ? value->size() : 0; }

std::size_t bytes_of(const std::vector<Value>& values) {
  std::size_t bytes = 0;
  for (const Value& value : values) bytes += bytes_of(value);
  return bytes;
}

void memlease_get(benchmark::State& state) {
  Client client = make_client();
  measure(state, [&](Keys keys) {
    return keys.size() == 1 ? bytes_of(client.get(keys[0])) : bytes_of(client.get(keys));
  });
}

void memlease_read(benchmark::State& state) {
  Client client = make_client();
  std::vector<std::string_view> views;
  measure(state, [&](Keys keys) {
    views.assign(keys.begin(), keys.end());
    const Items items = client.read(views);
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < items.size(); ++i)
      bytes += items[i].value_or(ItemView{}).value.size();
    return bytes;
  });
}

void memlease_get_or_fill(benchmark::State& state) {
  Client client = make_client();
  const auto no_row = [] { return Value(); };
  const auto no_rows = [](const auto& keys, Source) { return std::vector<Value>(keys.size()); };
  measure(state, [&](Keys keys) {
    return keys.size() == 1 ? bytes_of(client.get_or_fill(keys[0], 0s, no_row))
                            : bytes_of(client.get_or_fill(keys, 0s, no_rows));
  });
}

// libmemcached lends each value until the next is fetched. To keep them all, as this library's
// callers do, takes a copy.
void read_with_libmemcached(benchmark::State& state, bool keep_values) {
  const std::unique_ptr<memcached_st, void (*)(memcached_st*)> client(memcached_create(nullptr),
                                                                      memcached_free);
  memcached_behavior_set(client.get(), MEMCACHED_BEHAVIOR_KETAMA_WEIGHTED, 1);
  memcached_behavior_set(client.get(), MEMCACHED_BEHAVIOR_TCP_NODELAY, 1);
  for (const auto& daemon : daemons())
    memcached_server_add(client.get(), "127.0.0.1", daemon.port());
  memcached_result_st result;
  memcached_result_create(client.get(), &result);

  std::vector<const char*> names;
  std::vector<std::size_t> lengths;
  measure(state, [&](Keys keys) {
    names.clear();
    lengths.clear();
    for (const std::string& key : keys) {
      names.push_back(key.data());
      lengths.push_back(key.size());
    }
    memcached_return_t code =
        memcached_mget(client.get(), names.data(), lengths.data(), keys.size());
    std::size_t bytes = 0;
    std::vector<Value> kept;
    if (keep_values) kept.reserve(keys.size());
    while (memcached_fetch_result(client.get(), &result, &code) != nullptr) {
      const std::size_t size = memcached_result_length(&result);
      if (keep_values) kept.emplace_back(std::in_place, memcached_result_value(&result), size);
      bytes += size;
    }
    return keep_values ? bytes_of(kept) : bytes;
  });
  memcached_result_free(&result);
}

void libmemcached_get(benchmark::State& state) { read_with_libmemcached(state, true); }
void libmemcached_peek(benchmark::State& state) { read_with_libmemcached(state, false); }

void workloads(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"keys", "bytes"})->Unit(benchmark::kMicrosecond)->UseRealTime();
  benchmark->Args({1, 100})->Args({1, 100'000})->Args({10, 100})->Args({100, 100});
  benchmark->Args({100, 4000})->Args({1000, 100});
}

BENCHMARK(libmemcached_get)->Apply(workloads);
BENCHMARK(libmemcached_peek)->Apply(workloads);
BENCHMARK(memlease_get)->Apply(workloads);
BENCHMARK(memlease_read)->Apply(workloads);
BENCHMARK(memlease_get_or_fill)->Apply(workloads);

}  // namespace
}  // namespace memlease
