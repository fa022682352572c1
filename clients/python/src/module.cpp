#include "cache.hpp"

PYBIND11_MODULE(_native, module) {
  using namespace memlease;
  const pybind11::exception<std::exception> error(module, "Error");
  pybind11::register_local_exception<ConfigError>(module, "ConfigError", error);
  pybind11::register_local_exception<ServerError>(module, "ServerError", error);
  python::bind_client(module);
  python::bind_leases(module);
}
