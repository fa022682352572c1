#include "convert.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "memlease/key.hpp"

namespace memlease::python {
namespace {

// python-memcached's flags, which pymemcache and pylibmc share.
constexpr std::uint32_t kBytes = 0;
constexpr std::uint32_t kPickle = 1;
constexpr std::uint32_t kInteger = 2;
constexpr std::uint32_t kLong = 4;
constexpr std::uint32_t kCompressed = 8;
constexpr std::uint32_t kText = 16;

py::object checked(PyObject* result) {
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

// A function of the standard library, looked up at its first use and never released.
class Function {
 public:
  constexpr Function(const char* module, const char* name) : module_(module), name_(name) {}

  template <typename... Objects>
  py::object operator()(const Objects&... arguments) {
    if (function_ == nullptr) {
      function_ = py::object(py::module_::import(module_).attr(name_)).release().ptr();
    }
    return checked(PyObject_CallFunctionObjArgs(function_, arguments.ptr()..., nullptr));
  }

 private:
  const char* module_;
  const char* name_;
  PyObject* function_ = nullptr;
};

constinit Function pickle_dumps("pickle", "dumps");
constinit Function pickle_loads("pickle", "loads");
constinit Function zlib_decompress("zlib", "decompress");

std::string_view bytes_of(py::handle bytes) {
  return {PyBytes_AS_STRING(bytes.ptr()), static_cast<std::size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

std::string_view utf8_of(py::handle text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) throw py::error_already_set();
  return {bytes, static_cast<std::size_t>(size)};
}

std::string type_name(py::handle object) { return Py_TYPE(object.ptr())->tp_name; }

// For a function that keeps no reference to it.
py::object view_of(std::string_view bytes) {
  constexpr std::size_t kQuickerToCopy = 4096;
  if (bytes.size() < kQuickerToCopy) return py::bytes(bytes.data(), bytes.size());
  return py::memoryview::from_memory(bytes.data(), static_cast<py::ssize_t>(bytes.size()));
}

py::object decode_integer(std::string_view text) {
  const std::string digits(text.substr(0, text.find_last_not_of(' ') + 1));  // `decr` may pad.
  if (digits.find_first_not_of("-0123456789") != std::string::npos) return {};
  return checked(PyLong_FromString(digits.c_str(), nullptr, 10));
}

py::object decode_plain(std::string_view bytes, std::uint32_t flags) {
  const auto size = static_cast<Py_ssize_t>(bytes.size());
  if (flags == kBytes) return checked(PyBytes_FromStringAndSize(bytes.data(), size));
  if (flags == kText) return checked(PyUnicode_DecodeUTF8(bytes.data(), size, nullptr));
  if (flags == kPickle) return pickle_loads(view_of(bytes));
  if (flags == kInteger || flags == kLong) return decode_integer(bytes);
  return {};
}

}  // namespace

std::string_view key_of(py::handle key) {
  if (PyUnicode_Check(key.ptr())) return utf8_of(key);
  if (PyBytes_Check(key.ptr())) return bytes_of(key);
  throw py::type_error("a key must be str or bytes, not " + type_name(key));
}

Keys::Keys(py::handle iterable) {
  if (PyUnicode_Check(iterable.ptr()) || PyBytes_Check(iterable.ptr())) {
    throw py::type_error("this takes a list of keys, not one key");
  }
  objects = checked(PySequence_Tuple(iterable.ptr()));
  views.reserve(objects.size());
  for (const py::handle key : objects) check_key(views.emplace_back(key_of(key)));
}

void Keys::put(const py::dict& dict, std::size_t index, py::handle value) const {
  PyObject* key = PyTuple_GET_ITEM(objects.ptr(), static_cast<Py_ssize_t>(index));
  if (PyDict_SetItem(dict.ptr(), key, value.ptr()) != 0) throw py::error_already_set();
}

Expiry expiry_of(py::handle ttl) {
  if (ttl.is_none()) return {};
  auto number = py::reinterpret_borrow<py::object>(ttl);
  if (PyNumber_Check(ttl.ptr()) == 0) {
    if (!py::hasattr(ttl, "total_seconds")) {
      throw py::type_error("a ttl must be seconds, a timedelta or None, not " + type_name(ttl));
    }
    number = ttl.attr("total_seconds")();
  }
  const double seconds = PyFloat_AsDouble(number.ptr());
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  if (std::isnan(seconds)) throw py::value_error("a ttl must not be NaN");
  constexpr double kBeyondAnyServer = 1e10;
  const double whole = seconds < 0 ? -1 : std::ceil(std::min(seconds, kBeyondAnyServer));
  return Expiry::exact(std::chrono::seconds(static_cast<std::int64_t>(whole)));
}

// Only the exact types are stored bare, so that a subclass, such as bool, comes back as itself.
Encoded encode(py::handle value) {
  auto owner = py::reinterpret_borrow<py::object>(value);
  if (PyBytes_CheckExact(value.ptr())) return {std::move(owner), bytes_of(value), kBytes};
  if (PyUnicode_CheckExact(value.ptr())) return {std::move(owner), utf8_of(value), kText};
  if (PyLong_CheckExact(value.ptr())) {
    owner = checked(PyObject_Str(value.ptr()));
    return {owner, utf8_of(owner), kInteger};
  }
  owner = pickle_dumps(value, py::int_(-1));  // The highest protocol.
  return {owner, bytes_of(owner), kPickle};
}

py::object decode(std::string_view key, const ItemView& item) {
  std::string reason;
  try {
    const bool is_compressed = (item.flags & kCompressed) != 0;
    const py::object expanded = is_compressed ? zlib_decompress(view_of(item.value)) : py::object();
    py::object value =
        decode_plain(is_compressed ? bytes_of(expanded) : item.value, item.flags & ~kCompressed);
    if (value) return value;
    reason = "it is not a Python value with the flags " + std::to_string(item.flags);
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_Exception)) throw;
    reason = printable(std::string(py::repr(error.value())).substr(0, kMaxKeyBytes));
  }
  log_warning("the value of \"" + printable(key) + "\" is taken as a miss: " + reason);
  return {};
}

void log_warning(std::string_view message) {
  py::module_::import("logging").attr("getLogger")("memlease").attr("warning")("%s", message);
}

}  // namespace memlease::python
