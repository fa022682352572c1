memlease_layer(
  SOURCES auto_lease.cpp auto_patterns.cpp hold_offs.cpp key_leases.cpp lease_table.cpp leases.cpp
          wait.cpp waiter.cpp
  PUBLIC memlease_command memlease_prefixes Boost::headers)
