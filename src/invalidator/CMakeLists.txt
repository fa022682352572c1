find_package(tomlplusplus REQUIRED)
pkg_check_modules(mariadb REQUIRED IMPORTED_TARGET libmariadb>=3.3.5)

memlease_layer(
  SOURCES column_text.cpp database.cpp dispatcher.cpp follower.cpp key_template.cpp log.cpp
          log_pass.cpp log_stream.cpp outbox.cpp run.cpp server_checks.cpp settings.cpp
          sql_tokens.cpp state_file.cpp statement.cpp status.cpp table_map.cpp translator.cpp
          visibility.cpp
  PUBLIC memlease::client
  PRIVATE memlease_metrics PkgConfig::mariadb fmt::fmt spdlog::spdlog tomlplusplus::tomlplusplus
          Threads::Threads)
