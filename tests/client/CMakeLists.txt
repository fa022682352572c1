pkg_check_modules(LIBMEMCACHED REQUIRED IMPORTED_TARGET libmemcached)

memlease_test(client_test
  SOURCES config_test.cpp connection_test.cpp failover_test.cpp lease_test.cpp placement_test.cpp
          items_test.cpp scripted_server.cpp server_change_test.cpp steps_test.cpp
  LINK memlease::client memlease_test_support PkgConfig::LIBMEMCACHED)
target_compile_definitions(client_test PRIVATE CONFIG_FOLDER="${PROJECT_SOURCE_DIR}/config")

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/cpp example)

foreach(subject commands example routers top)
  add_test(NAME tool.${subject}
    COMMAND /usr/bin/python3 -B -m pytest -q -rs -p no:cacheprovider
            ${PROJECT_SOURCE_DIR}/tests/tool/test_${subject}.py)
  set_tests_properties(tool.${subject} PROPERTIES
    LABELS tool TIMEOUT 300 ENVIRONMENT MEMLEASE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
