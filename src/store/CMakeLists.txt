memlease_layer(
  SOURCES allocator.cpp cleaner.cpp geometry.cpp index.cpp item_table.cpp key_handle.cpp resizer.cpp
          segment_pool.cpp store.cpp upload.cpp upload_queue.cpp
  PUBLIC memlease_command memlease_prefixes Boost::headers)
# GCC takes a record's bytes to end with its header.
target_compile_options(memlease_store PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
