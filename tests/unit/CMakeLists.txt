memlease_test(unit_test
  SOURCES base_test.cpp cache_rules_test.cpp connection_test.cpp lease_test.cpp options_test.cpp packing_test.cpp
          protocol_test.cpp
          snapshot_test.cpp stats_page_test.cpp store_test.cpp
  LINK memlease_audit memlease_daemon memlease_test_support)
# Each of these links one layer, and so shows that it stands alone.
memlease_test(leases_layer_test SOURCES leases_layer_test.cpp LINK memlease_leases)
memlease_test(store_layer_test SOURCES store_layer_test.cpp LINK memlease_store)
target_compile_definitions(unit_test PRIVATE MEMLEASE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
