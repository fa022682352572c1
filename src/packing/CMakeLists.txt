# Static, because the tuning calls that this uses are not part of zstd's stable interface.
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)

memlease_layer(
  SOURCES codec.cpp dictionaries.cpp dictionary.cpp packer.cpp packer_thread.cpp trainer.cpp
          unpacker.cpp
  PUBLIC memlease_store
  PRIVATE ${ZSTD_ARCHIVE})
target_compile_definitions(memlease_packing PRIVATE ZSTD_STATIC_LINKING_ONLY ZDICT_STATIC_LINKING_ONLY)
