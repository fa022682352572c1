memlease_test(unit_test
  SOURCES base_test.cpp cache_rules_test.cpp lease_test.cpp options_test.cpp protocol_test.cpp
          snapshot_test.cpp stats_page_test.cpp store_test.cpp
  LINK memlease_rig memlease_daemon memlease_test_support)
target_compile_definitions(unit_test PRIVATE MEMLEASE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
