pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

memlease_layer(
  SOURCES clock.cpp lock.cpp log.cpp mapping.cpp output.cpp
  PUBLIC memlease_spelling fmt::fmt Threads::Threads
  PRIVATE OpenSSL::Crypto spdlog::spdlog)
target_include_directories(memlease_base SYSTEM PUBLIC ${xxhash_INCLUDE_DIRS})
target_compile_definitions(memlease_base PUBLIC MEMLEASE_VERSION="${PROJECT_VERSION}")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # Both run on any x86-64. GCC's generic tuning clears a Command with a slow `rep stos`.
  target_compile_options(memlease_base PUBLIC -mprfchw $<$<CXX_COMPILER_ID:GNU>:-mtune=skylake>)
endif()
