pkg_check_modules(LIBMEMCACHED REQUIRED IMPORTED_TARGET libmemcached)

add_executable(client_bench client_bench.cpp)
target_link_libraries(client_bench PRIVATE
  memlease::client memlease_test_support PkgConfig::LIBMEMCACHED benchmark::benchmark_main)
