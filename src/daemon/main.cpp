#include <cstdio>
#include <cstdlib>
#include <exception>

#include "base/log.hpp"
#include "daemon/daemon.hpp"

int main(int argc, char** argv) {
  try {
    if (const auto options = memlease::parse_options({argv + 1, argv + argc})) {
      memlease::run_daemon(*options);
    }
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "memleased: %s\n", memlease::log::escape(error.what()).c_str());
    return EXIT_FAILURE;
  }
}
