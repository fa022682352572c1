memlease_layer(
  SOURCES allocator.cpp cleaner.cpp geometry.cpp index.cpp item_table.cpp key_handle.cpp
          key_leases.cpp lease_table.cpp resizer.cpp segment_pool.cpp store.cpp upload.cpp
          waiter.cpp
  PUBLIC memlease_command Boost::headers)
# GCC takes a record's bytes to end with its header.
target_compile_options(memlease_store PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
