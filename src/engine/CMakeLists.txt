memlease_layer(
  SOURCES arithmetic.cpp cache.cpp delete.cpp executor.cpp get.cpp hot_keys.cpp leased_get.cpp
          lower_tiers.cpp maintenance.cpp packed_items.cpp prefix_stats.cpp put.cpp snapshot.cpp stats.cpp
          watchers.cpp workspace.cpp
  PUBLIC memlease_leases memlease_packing memlease_tiers)
