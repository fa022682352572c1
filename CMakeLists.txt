cmake_minimum_required(VERSION 3.25)
project(memlease VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A memcached-compatible cache server with leases")

# A project that embeds this one gets the client library alone.
option(MEMLEASE_PROGRAMS "Build memleased and the memlease tool" ${PROJECT_IS_TOP_LEVEL})
option(MEMLEASE_TESTS "Build the tests and the benchmarks" OFF)
option(MEMLEASE_PYTHON "Build the Python package" ${MEMLEASE_TESTS})
option(MEMLEASE_PHP "Build the PHP extension" ${MEMLEASE_TESTS})
option(MEMLEASE_FUZZERS "Build the libFuzzer targets (needs Clang)" OFF)
option(MEMLEASE_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Toolchain.cmake)
include(cmake/Layers.cmake)

find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED)
add_subdirectory(src/client)

if(MEMLEASE_PROGRAMS)
  find_package(PkgConfig REQUIRED)
  find_package(Boost 1.81 CONFIG REQUIRED)
  find_package(CLI11 REQUIRED)
  find_package(fmt REQUIRED)
  find_package(spdlog REQUIRED)
  foreach(layer base command prefixes store packing leases tiers protocol engine session net metrics daemon
                invalidator cli)
    add_subdirectory(src/${layer})
  endforeach()
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()

if(MEMLEASE_TESTS)
  enable_testing()
endif()

if(MEMLEASE_PYTHON)
  add_subdirectory(clients/python)
endif()
if(MEMLEASE_PHP)
  add_subdirectory(clients/php)
endif()

if(PROJECT_IS_TOP_LEVEL AND MEMLEASE_PROGRAMS)
  include(CPack) # After the clients, which describe their own packages.
endif()

if(MEMLEASE_TESTS)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
