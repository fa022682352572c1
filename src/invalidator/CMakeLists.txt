find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(mariadb REQUIRED IMPORTED_TARGET libmariadb>=3.3.5)
pkg_check_modules(pq REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

memlease_layer(
  SOURCES checks.cpp database.cpp dispatcher.cpp filters.cpp follower.cpp invalidations.cpp
          key_template.cpp log.cpp outbox.cpp remover.cpp run.cpp service.cpp settings.cpp
          state_file.cpp status.cpp text.cpp translator.cpp

          binlog/alteration.cpp binlog/binlog_reader.cpp binlog/binlog_source.cpp
          binlog/cascades.cpp binlog/column_checks.cpp binlog/column_text.cpp binlog/compression.cpp
          binlog/event_decoder.cpp binlog/file_cursor.cpp binlog/gtid_cursor.cpp binlog/gtid_set.cpp
          binlog/mysql_database.cpp binlog/row_translator.cpp binlog/schema.cpp
          binlog/server_checks.cpp binlog/sql_tokens.cpp binlog/statement.cpp binlog/table_map.cpp
          binlog/visibility.cpp

          postgres/catalog.cpp postgres/key_spool.cpp postgres/pgoutput.cpp
          postgres/postgres_database.cpp
          postgres/postgres_source.cpp postgres/publication_checks.cpp postgres/server_checks.cpp
          postgres/slot.cpp postgres/snapshot.cpp postgres/transaction.cpp postgres/wal_reader.cpp
  PUBLIC memlease::client
  PRIVATE memlease_base memlease_metrics Boost::headers fmt::fmt OpenSSL::Crypto PkgConfig::mariadb
          PkgConfig::pq PkgConfig::zstd spdlog::spdlog Threads::Threads tomlplusplus::tomlplusplus
          ZLIB::ZLIB)

if(PROJECT_IS_TOP_LEVEL)
  include(GNUInstallDirs)
  set(unit memlease-invalidator.service)
  # The unit names the program's path, which is known only when the prefix is.
  install(CODE "
    set(BINDIR [[${CMAKE_INSTALL_BINDIR}]])
    cmake_path(ABSOLUTE_PATH BINDIR BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
    configure_file([[${PROJECT_SOURCE_DIR}/packaging/${unit}.in]] [[${PROJECT_BINARY_DIR}/${unit}]]
                   @ONLY)")
  install(FILES ${PROJECT_BINARY_DIR}/${unit} DESTINATION lib/systemd/system)
endif()
