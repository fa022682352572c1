memlease_layer(
  SOURCES auto_lease.cpp cache.cpp executor.cpp hot_keys.cpp lease_commands.cpp prefix_stats.cpp
          reads.cpp snapshot.cpp stats.cpp wait.cpp warm_reads.cpp warm_up.cpp
          watchers.cpp writes.cpp
  PUBLIC memlease_store)
