// A shortcut past pybind11's dispatcher, which costs more than the library's own work on one key.
#pragma once

#include <Python.h>

#include <exception>
#include <utility>

#include "cache.hpp"

namespace memlease::python {

// Stands in front of a method that pybind11 has bound to `kFunction(Cache&, py::handle...)`. It
// takes the calls with only positional arguments, of which there must be `kRequired`. It passes
// None for the rest, which `kFunction` must take as their defaults.
template <auto kFunction, Py_ssize_t kRequired>
class FastMethod {
 public:
  static void install(const py::object& type, const char* name) {
    general = py::object(type.attr(name)).release().ptr();
    definition = {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(&call)),
                  METH_FASTCALL | METH_KEYWORDS, nullptr};
    PyObject* method = PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(type.ptr()), &definition);
    if (method == nullptr) throw py::error_already_set();
    type.attr(name) = py::reinterpret_steal<py::object>(method);
  }

 private:
  template <typename Result, typename... Handles>
  static constexpr Py_ssize_t arity(Result (*)(Cache&, Handles...)) {
    return sizeof...(Handles);
  }

  static PyObject* call(PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                        PyObject* keywords) {
    constexpr Py_ssize_t kMost = arity(kFunction);
    if (keywords != nullptr || count < kRequired || count > kMost) {
      const auto bound = py::reinterpret_steal<py::object>(PyMethod_New(general, self));
      return bound ? PyObject_Vectorcall(bound.ptr(), arguments, count, keywords) : nullptr;
    }
    try {
      return [&]<Py_ssize_t... kIndex>(std::integer_sequence<Py_ssize_t, kIndex...>) {
        auto& cache = py::handle(self).cast<Cache&>();
        auto result = kFunction(cache, py::handle(kIndex < count ? arguments[kIndex] : Py_None)...);
        if constexpr (std::is_base_of_v<py::object, decltype(result)>) {
          return result.release().ptr();
        } else {
          return py::cast(result).release().ptr();
        }
      }(std::make_integer_sequence<Py_ssize_t, kMost>());
    } catch (const std::exception&) {
      // pybind11 turns it into Python's exception.
      const py::cpp_function raise(
          [error = std::current_exception()] { rethrow_exception(error); });
      return PyObject_CallNoArgs(raise.ptr());
    }
  }

  static inline PyObject* general = nullptr;
  static inline PyMethodDef definition{};
};

template <auto kFunction, Py_ssize_t kRequired, typename... Arguments>
void def_fast(py::class_<Cache>& type, const char* name, const Arguments&... arguments) {
  type.def(name, kFunction, arguments...);
  FastMethod<kFunction, kRequired>::install(type, name);
}

}  // namespace memlease::python
