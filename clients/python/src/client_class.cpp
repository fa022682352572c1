// The plain calls. memlease/_native.pyi has the contract of each.

#include <pybind11/stl.h>

#include <algorithm>
#include <cmath>

#include "fast_method.hpp"

namespace memlease::python {
namespace {

using namespace pybind11::literals;
using Text = std::optional<std::string>;
using Addresses = std::vector<std::string>;

std::vector<Server> servers_of(const Addresses& addresses) {
  std::vector<Server> servers;
  servers.reserve(addresses.size());
  for (const std::string& address : addresses) servers.push_back({Address::parse(address)});
  return servers;
}

std::chrono::milliseconds milliseconds_of(double seconds, const std::string& name) {
  if (seconds >= 0 && seconds <= 1e6) {
    return std::chrono::milliseconds(static_cast<std::int64_t>(std::ceil(seconds * 1000)));
  }
  throw ConfigError(name + " must be from 0 to 1000000 seconds");
}

std::unique_ptr<Cache> make_cache(const Addresses& servers, const Text& pool_file,
                                  const Addresses& gutter, const Text& placement,
                                  const Text& unhashed_prefix, const Text& cluster,
                                  std::optional<double> timeout, std::optional<double> max_wait,
                                  const Text& username, const Text& password) {
  if (pool_file && !gutter.empty()) throw ConfigError("with a pool file, name the gutter there");
  if (!pool_file && servers.empty()) throw ConfigError("name at least one server, or a pool file");
  Config config = pool_file
                      ? Config::load(*pool_file)
                      : Config{.clusters = {{"default", servers_of(servers), servers_of(gutter)}}};
  if (placement) config.placement = parse_scheme(*placement);
  if (unhashed_prefix) config.unhashed_prefix = *unhashed_prefix;
  if (cluster) config.client.cluster = *cluster;
  if (timeout) config.connection.timeout = milliseconds_of(*timeout, "timeout");
  if (max_wait) config.client.max_wait = milliseconds_of(*max_wait, "max_wait");
  if (username) config.connection.username = *username;
  if (password) config.connection.password = *password;
  return std::make_unique<Cache>(config);
}

py::object value_of(std::string_view key, const std::optional<ItemView>& item) {
  return item ? decode(key, *item) : py::object();
}

py::object get(Cache& cache, py::handle key, py::handle fallback) {
  const std::string_view name = key_of(key);
  const Items items = cache.call([name](Client& client) { return client.read(name); });
  py::object value = value_of(name, items[0]);
  return value ? std::move(value) : py::reinterpret_borrow<py::object>(fallback);
}

py::dict get_many(Cache& cache, py::handle iterable) {
  const Keys keys(iterable);
  py::dict found;
  for (std::size_t first = 0; first < keys.views.size();) {
    const std::span<const std::string_view> rest = std::span(keys.views).subspan(first);
    const Items items = cache.call([rest](Client& client) { return client.read_part(rest); });
    for (std::size_t i = 0; i < items.size(); ++i, ++first) {
      if (const py::object value = value_of(rest[i], items[i])) keys.put(found, first, value);
    }
  }
  return found;
}

py::tuple gets(Cache& cache, py::handle key) {
  const std::string_view name = key_of(key);
  const Items items = cache.call([name](Client& client) { return client.gets(name); });
  if (!items.error().empty()) throw ServerError(items.error());
  const py::object value = value_of(name, items[0]);
  if (!value) return py::make_tuple(py::none(), py::none());
  return py::make_tuple(value, items[0]->cas);
}

bool set(Cache& cache, py::handle key, py::handle value, py::handle ttl) {
  const Encoded encoded = encode(value);
  const Write write{key_of(key), encoded.bytes, encoded.flags, expiry_of(ttl)};
  const Report report = cache.call([&write](Client& client) { return client.set(write); });
  cache.report(report);
  return report.applied[0];
}

py::list set_many(Cache& cache, const py::object& mapping, py::handle ttl) {
  const Expiry expiry = expiry_of(ttl);
  const Keys keys(mapping.attr("keys")());
  std::vector<Encoded> values;
  std::vector<Write> writes;
  values.reserve(keys.views.size());
  writes.reserve(keys.views.size());
  for (std::size_t i = 0; i < keys.views.size(); ++i) {
    const Encoded& value = values.emplace_back(encode(py::object(mapping[keys.objects[i]])));
    writes.push_back({keys.views[i], value.bytes, value.flags, expiry});
  }
  const Report report = cache.call([&writes](Client& client) { return client.set(writes); });
  cache.report(report);
  py::list failed;
  for (std::size_t i = 0; i < writes.size(); ++i) {
    if (!report.applied[i]) failed.append(keys.objects[i]);
  }
  return failed;
}

std::uint64_t unsigned_of(py::handle number, const char* name) {
  if (!PyLong_Check(number.ptr())) throw py::type_error(std::string(name) + " must be an int");
  const std::uint64_t result = PyLong_AsUnsignedLongLong(number.ptr());
  if (PyErr_Occurred() == nullptr) return result;
  PyErr_Clear();
  throw py::value_error(std::string(name) + " must be from 0 to 2**64 - 1");
}

// Runs a change that depends on the old value. Raises if its server is down.
template <typename Change>
Outcome update(Cache& cache, const Change& change) {
  Outcome outcome = cache.call(change);
  if (outcome.verdict == Verdict::kUnreachable) throw ServerError(outcome.error);
  return outcome;
}

template <typename Store>
bool store_if(Cache& cache, py::handle key, py::handle value, py::handle ttl, const Store& store) {
  const Encoded encoded = encode(value);
  const Write write{key_of(key), encoded.bytes, encoded.flags, expiry_of(ttl)};
  const Outcome outcome =
      update(cache, [&](Client& client) { return std::invoke(store, client, write); });
  cache.report(outcome);
  return outcome.done();
}

bool add(Cache& cache, py::handle key, py::handle value, py::handle ttl) {
  return store_if(cache, key, value, ttl, &Client::add);
}

bool replace(Cache& cache, py::handle key, py::handle value, py::handle ttl) {
  return store_if(cache, key, value, ttl, &Client::replace);
}

bool cas(Cache& cache, py::handle key, py::handle value, py::handle number, py::handle ttl) {
  const std::uint64_t token = unsigned_of(number, "a token");
  return store_if(cache, key, value, ttl,
                  [token](Client& client, const Write& write) { return client.cas(write, token); });
}

template <auto kCount>
std::optional<std::uint64_t> count(Cache& cache, py::handle key, py::handle delta) {
  const std::string_view name = key_of(key);
  const std::uint64_t amount = delta.is_none() ? 1 : unsigned_of(delta, "a delta");
  const Outcome outcome =
      update(cache, [&](Client& client) { return (client.*kCount)(name, amount); });
  if (outcome.verdict == Verdict::kRefused) throw ServerError(outcome.error);
  cache.report(outcome);
  return outcome.done() ? std::optional(outcome.number) : std::nullopt;
}

bool touch(Cache& cache, py::handle key, py::handle ttl) {
  const std::string_view name = key_of(key);
  const Expiry expiry = expiry_of(ttl);
  const Outcome outcome = update(cache, [&](Client& client) { return client.touch(name, expiry); });
  cache.report(outcome);
  return outcome.done();
}

Report invalidate(Cache& cache, std::span<const std::string_view> keys) {
  Report report = cache.call([keys](Client& client) { return client.invalidate(keys); });
  cache.report(report);
  return report;
}

bool invalidate_one(Cache& cache, py::handle key) {
  const std::string_view name = key_of(key);
  return invalidate(cache, {&name, 1}).ok();
}

bool delete_one(Cache& cache, py::handle key) {
  const std::string_view name = key_of(key);
  return invalidate(cache, {&name, 1}).applied[0];
}

bool invalidate_many(Cache& cache, py::handle keys) {
  return invalidate(cache, Keys(keys).views).ok();
}

std::ptrdiff_t delete_many(Cache& cache, py::handle keys) {
  return std::ranges::count(invalidate(cache, Keys(keys).views).applied, true);
}

bool flush(Cache& cache) { return cache.report(cache.call(std::mem_fn(&Client::flush))); }

bool delete_prefix(Cache& cache, py::handle prefix) {
  const std::string_view start = key_of(prefix);
  return cache.report(cache.call([start](Client& client) { return client.remove_prefix(start); }));
}

}  // namespace

void bind_client(py::module_& module) {
  const auto key = "key"_a;
  const auto keys = "keys"_a;
  const auto value = "value"_a;
  const auto ttl = "ttl"_a = 0;
  const auto delta = "delta"_a = 1;
  py::class_<Cache> type(module, "Client", py::module_local());
  type.def(py::init(&make_cache));
  def_fast<&get, 1>(type, "get", key, "default"_a = py::none());
  def_fast<&gets, 1>(type, "gets", key);
  def_fast<&set, 2>(type, "set", key, value, ttl);
  def_fast<&add, 2>(type, "add", key, value, ttl);
  def_fast<&replace, 2>(type, "replace", key, value, ttl);
  def_fast<&cas, 3>(type, "cas", key, value, "token"_a, ttl);
  def_fast<&count<&Client::incr>, 1>(type, "incr", key, delta);
  def_fast<&count<&Client::decr>, 1>(type, "decr", key, delta);
  def_fast<&touch, 2>(type, "touch", key, "ttl"_a);
  def_fast<&invalidate_one, 1>(type, "invalidate", key);
  def_fast<&delete_one, 1>(type, "delete", key);
  def_fast<&get_or_lease, 1>(type, "_get_or_lease", key, "may_go_unfilled"_a = false);
  type.def("get_many", &get_many, keys)
      .def("set_many", &set_many, "values"_a, ttl)
      .def("invalidate_many", &invalidate_many, keys)
      .def("delete_many", &delete_many, keys)
      .def("delete_prefix", &delete_prefix, "prefix"_a)
      .def("flush", &flush)
      .def("close", [](Cache& cache) { cache.call(std::mem_fn(&Client::close)); });
}

}  // namespace memlease::python
