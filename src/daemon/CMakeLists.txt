pkg_check_modules(sasl REQUIRED IMPORTED_TARGET libsasl2)

memlease_layer(
  SOURCES arguments.cpp container.cpp cyrus_sasl.cpp daemon.cpp extended_options.cpp flags.cpp
          memory_fit.cpp metrics_page.cpp options.cpp password_file.cpp process.cpp snapshot_file.cpp
          text_file.cpp
  PUBLIC memlease_net
  PRIVATE memlease_metrics CLI11::CLI11 OpenSSL::Crypto PkgConfig::sasl)

add_executable(memleased main.cpp)
target_link_libraries(memleased PRIVATE memlease_daemon)
