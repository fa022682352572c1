#include <algorithm>
#include <string>
#include <vector>

#include "boundary.hpp"
#include "classes.hpp"
#include "kept_clients.hpp"
#include "keys.hpp"
#include "read_through.hpp"

namespace memlease::php {
namespace {

struct ClientState {
  // Each keeps the error for lastError(), and returns what the method does.
  bool delivered(Status status) {
    last_error = std::move(status.error);
    return last_error.empty();
  }
  bool applied(Report report) {
    last_error = std::move(report.error);
    return std::ranges::find(report.applied, false) == report.applied.end();
  }
  bool done(Outcome outcome) {
    last_error = std::move(outcome.error);
    return outcome.done();
  }

  Client& client() const { return *cache.client; }
  Zval decode(const std::optional<ItemView>& item) const {
    return Decoder(cache.codec).decode(item);
  }

  Cache cache;
  std::string last_error;
};

template <typename Body>
void with_state(zend_execute_data* execute_data, const Body& body) {
  run_method([&] {
    ClientState& state = Object<ClientState>::of(Z_OBJ_P(ZEND_THIS));
    if (!state.cache.client) throw std::logic_error("this Memlease\\Client was not constructed");
    body(state);
  });
}

// For the methods that take a key, a value and a lifetime.
template <typename Store>
void store(INTERNAL_FUNCTION_PARAMETERS, const Store& how) {
  zend_string* key = nullptr;
  zval* value = nullptr;
  zend_long ttl = 0;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "Sz|l", &key, &value, &ttl) == FAILURE) return;
  with_state(execute_data, [&](ClientState& state) {
    const Stored stored = state.cache.codec.encode(value);
    RETURN_BOOL(how(state, {view(key), stored.bytes.text(), stored.flags, expiry_after(ttl)}));
  });
}

void count(INTERNAL_FUNCTION_PARAMETERS,
           Outcome (Client::*change)(std::string_view, std::uint64_t)) {
  zend_string* key = nullptr;
  zend_long by = 1;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "S|l", &key, &by) == FAILURE) return;
  with_state(execute_data, [&](ClientState& state) {
    if (by < 0) throw std::invalid_argument("a counter's step must not be negative");
    const Outcome outcome = (state.client().*change)(view(key), static_cast<std::uint64_t>(by));
    if (!state.done(outcome)) RETURN_FALSE;
    if (outcome.number <= ZEND_LONG_MAX) RETURN_LONG(static_cast<zend_long>(outcome.number));
    state.last_error = "the counter has passed PHP_INT_MAX";
    RETURN_FALSE;
  });
}

}  // namespace

void attach_client(zend_class_entry* entry) { Object<ClientState>::attach(entry); }

}  // namespace memlease::php

using namespace memlease;
using namespace memlease::php;

ZEND_METHOD(Memlease_Client, __construct) {
  HashTable* servers = nullptr;
  zend_string* path = nullptr;
  HashTable* options = nullptr;
  // clang-format off
  ZEND_PARSE_PARAMETERS_START(1, 2)
    Z_PARAM_ARRAY_HT_OR_STR(servers, path)
    Z_PARAM_OPTIONAL
    Z_PARAM_ARRAY_HT(options)
  ZEND_PARSE_PARAMETERS_END();
  // clang-format on
  run_method([&] {
    Cache& cache = Object<ClientState>::of(Z_OBJ_P(ZEND_THIS)).cache;
    if (cache.client) throw std::logic_error("this Memlease\\Client is already constructed");
    const Settings settings = servers != nullptr ? Settings::for_servers(servers, options)
                                                 : Settings::for_pool_file(path, options);
    cache = {kept_clients::get(settings), settings.codec};
  });
}

ZEND_METHOD(Memlease_Client, getOrFill) {
  zend_string* key = nullptr;
  zend_long ttl = 0;
  Callable loader;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "Slf", &key, &ttl, &loader.call, &loader.target) ==
      FAILURE)
    return;
  with_state(execute_data, [&](ClientState& state) {
    get_or_fill(state.cache, view(key), expiry_after(ttl), loader).move_to(return_value);
  });
}

ZEND_METHOD(Memlease_Client, getOrFillMany) {
  HashTable* keys = nullptr;
  zend_long ttl = 0;
  Callable loader;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "hlf", &keys, &ttl, &loader.call, &loader.target) ==
      FAILURE)
    return;
  with_state(execute_data, [&](ClientState& state) {
    get_or_fill(state.cache, keys, expiry_after(ttl), loader).move_to(return_value);
  });
}

ZEND_METHOD(Memlease_Client, lease) {
  zend_string* key = nullptr;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &key) == FAILURE) return;
  with_state(execute_data,
             [&](ClientState& state) { read_lease(state.cache, view(key)).move_to(return_value); });
}

ZEND_METHOD(Memlease_Client, refresh) {
  zend_string* key = nullptr;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &key) == FAILURE) return;
  with_state(execute_data, [&](ClientState& state) {
    refresh_lease(state.cache, view(key)).move_to(return_value);
  });
}

ZEND_METHOD(Memlease_Client, invalidate) {
  HashTable* keys = nullptr;
  zend_string* key = nullptr;
  // clang-format off
  ZEND_PARSE_PARAMETERS_START(1, 1)
    Z_PARAM_ARRAY_HT_OR_STR(keys, key)
  ZEND_PARSE_PARAMETERS_END();
  // clang-format on
  with_state(execute_data, [&](ClientState& state) {
    Client& client = state.client();
    RETURN_BOOL(state.delivered(keys != nullptr ? client.invalidate(Keys::values_of(keys).views())
                                                : client.invalidate(view(key))));
  });
}

ZEND_METHOD(Memlease_Client, get) {
  zend_string* key = nullptr;
  zval* fallback = nullptr;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "S|z", &key, &fallback) == FAILURE) return;
  with_state(execute_data, [&](ClientState& state) {
    if (Zval value = state.decode(state.client().read(view(key))[0]))
      return value.move_to(return_value);
    if (fallback != nullptr) RETURN_COPY(fallback);
  });
}

ZEND_METHOD(Memlease_Client, getMany) {
  HashTable* given = nullptr;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "h", &given) == FAILURE) return;
  with_state(execute_data, [&](ClientState& state) {
    const Keys keys = Keys::values_of(given);
    std::ranges::for_each(keys.views(), check_key);
    Decoder decoder(state.cache.codec);
    Zval found = Zval::array(keys.size());
    for (std::size_t next = 0; next < keys.size();) {
      const Items items = state.client().read_part(keys.views().subspan(next));
      for (std::size_t i = 0; i < items.size(); ++i, ++next) {
        if (Zval value = decoder.decode(items[i])) found.put(keys[next], std::move(value));
      }
    }
    found.move_to(return_value);
  });
}

ZEND_METHOD(Memlease_Client, gets) {
  zend_string* key = nullptr;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &key) == FAILURE) return;
  with_state(execute_data, [&](ClientState& state) {
    const Items items = state.client().gets(view(key));
    state.last_error = items.error();
    Zval value = state.decode(items[0]);
    if (!value) return;
    Zval result = Zval::array(2);
    result.put(ZSTR_KNOWN(ZEND_STR_VALUE), std::move(value));
    add_assoc_long(result.get(), "cas", static_cast<zend_long>(items[0]->cas));
    result.move_to(return_value);
  });
}

ZEND_METHOD(Memlease_Client, set) {
  store(INTERNAL_FUNCTION_PARAM_PASSTHRU, [](ClientState& state, const Write& write) {
    return state.applied(state.client().set(write));
  });
}

ZEND_METHOD(Memlease_Client, setMany) {
  HashTable* values = nullptr;
  zend_long ttl = 0;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "h|l", &values, &ttl) == FAILURE) return;
  with_state(execute_data, [&](ClientState& state) {
    const Expiry expiry = expiry_after(ttl);
    const Keys keys = Keys::keys_of(values);
    std::vector<Stored> stored;
    std::vector<Write> writes;
    stored.reserve(keys.size());
    writes.reserve(keys.size());
    zval* value = nullptr;
    ZEND_HASH_FOREACH_VAL(values, value) {
      const Stored& item = stored.emplace_back(state.cache.codec.encode(value));
      writes.push_back({keys.views()[writes.size()], item.bytes.text(), item.flags, expiry});
    }
    ZEND_HASH_FOREACH_END();
    RETURN_BOOL(state.applied(state.client().set(writes)));
  });
}

ZEND_METHOD(Memlease_Client, add) {
  store(INTERNAL_FUNCTION_PARAM_PASSTHRU, [](ClientState& state, const Write& write) {
    return state.done(state.client().add(write));
  });
}

ZEND_METHOD(Memlease_Client, replace) {
  store(INTERNAL_FUNCTION_PARAM_PASSTHRU, [](ClientState& state, const Write& write) {
    return state.done(state.client().replace(write));
  });
}

ZEND_METHOD(Memlease_Client, cas) {
  zend_string* key = nullptr;
  zval* value = nullptr;
  zend_long cas = 0;
  zend_long ttl = 0;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "Szl|l", &key, &value, &cas, &ttl) == FAILURE) return;
  with_state(execute_data, [&](ClientState& state) {
    const Stored stored = state.cache.codec.encode(value);
    const Write write{view(key), stored.bytes.text(), stored.flags, expiry_after(ttl)};
    RETURN_BOOL(state.done(state.client().cas(write, static_cast<std::uint64_t>(cas))));
  });
}

ZEND_METHOD(Memlease_Client, increment) { count(INTERNAL_FUNCTION_PARAM_PASSTHRU, &Client::incr); }

ZEND_METHOD(Memlease_Client, decrement) { count(INTERNAL_FUNCTION_PARAM_PASSTHRU, &Client::decr); }

ZEND_METHOD(Memlease_Client, touch) {
  zend_string* key = nullptr;
  zend_long ttl = 0;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "Sl", &key, &ttl) == FAILURE) return;
  with_state(execute_data, [&](ClientState& state) {
    RETURN_BOOL(state.done(state.client().touch(view(key), expiry_after(ttl))));
  });
}

ZEND_METHOD(Memlease_Client, delete) {
  zend_string* key = nullptr;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &key) == FAILURE) return;
  with_state(execute_data, [&](ClientState& state) {
    RETURN_BOOL(state.applied(state.client().remove(view(key))));
  });
}

ZEND_METHOD(Memlease_Client, deletePrefix) {
  zend_string* prefix = nullptr;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &prefix) == FAILURE) return;
  with_state(execute_data, [&](ClientState& state) {
    RETURN_BOOL(state.delivered(state.client().remove_prefix(view(prefix))));
  });
}

ZEND_METHOD(Memlease_Client, flush) {
  ZEND_PARSE_PARAMETERS_NONE();
  with_state(execute_data,
             [&](ClientState& state) { RETURN_BOOL(state.delivered(state.client().flush())); });
}

ZEND_METHOD(Memlease_Client, lastError) {
  ZEND_PARSE_PARAMETERS_NONE();
  with_state(execute_data, [&](ClientState& state) {
    if (!state.last_error.empty()) Zval::string(state.last_error).move_to(return_value);
  });
}
