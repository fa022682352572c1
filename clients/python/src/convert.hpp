// Between Python's objects and the library's keys, times and values. All of it needs the GIL.
#pragma once

#include <pybind11/pybind11.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "memlease/item.hpp"

namespace memlease::python {

namespace py = pybind11;

// The bytes of a `str` or `bytes` key, which last as long as it does.
std::string_view key_of(py::handle key);

// The keys of an iterable, checked, and held so that no other thread can free them.
struct Keys {
  explicit Keys(py::handle iterable);

  // Sets `dict[key] = value` for the key at `index`.
  void put(const py::dict& dict, std::size_t index, py::handle value) const;

  py::tuple objects;
  std::vector<std::string_view> views;
};

// From seconds, a timedelta, or None. Zero and None are never, and a fraction is rounded up.
Expiry expiry_of(py::handle ttl);

// A value as pymemcache and pylibmc store it.
struct Encoded {
  py::object owner;
  std::string_view bytes;
  std::uint32_t flags = 0;
};

Encoded encode(py::handle value);

// Returns a null object, and logs why, if the flags are unknown or the bytes do not fit them.
py::object decode(std::string_view key, const ItemView& item);

// Writes to the logger "memlease".
void log_warning(std::string_view message);

}  // namespace memlease::python
