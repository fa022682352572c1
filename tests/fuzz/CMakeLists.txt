# The sources are compiled in every build, so that they keep up with the code. Linking needs Clang.
add_library(memlease_fuzz_target STATIC conversation.cpp target.cpp)
target_link_libraries(memlease_fuzz_target PUBLIC memlease_audit)

foreach(name text meta binary udp snapshot)
  add_library(${name}_fuzzer_entry OBJECT ${name}_fuzzer.cpp)
  target_link_libraries(${name}_fuzzer_entry PUBLIC memlease_fuzz_target)
  if(MEMLEASE_FUZZERS)
    add_executable(${name}_fuzzer)
    target_link_libraries(${name}_fuzzer PRIVATE ${name}_fuzzer_entry)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()
