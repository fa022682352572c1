# Real processes, ports and folders for tests and benchmarks. Included as "support/x.hpp".
add_library(memlease_test_support STATIC daemon.cpp ports.cpp process.cpp temp_folder.cpp)
target_include_directories(memlease_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
if(TARGET memleased)
  add_dependencies(memlease_test_support memleased)
endif()
