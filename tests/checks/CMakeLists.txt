add_library(memlease_audit STATIC audit.cpp)
target_include_directories(memlease_audit PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(memlease_audit PUBLIC memlease_rig)

# Apart from the test program, so that it is fully optimized.
add_library(
  memlease_checks STATIC
  pieces.cpp shared_connections.cpp wire_replies.cpp wire_requests.cpp
  model/auto_leases.cpp model/leases.cpp model/model.cpp model/model_round.cpp model/reads.cpp
  model/tiers.cpp model/workload.cpp model/writes.cpp
  simulation/link.cpp simulation/simulation.cpp
  threads/crew.cpp threads/histories.cpp threads/linearize.cpp threads/look_aside.cpp)
target_link_libraries(memlease_checks PUBLIC memlease_audit)

memlease_test(checks_test SOURCES checks_test.cpp rounds.cpp LINK memlease_checks)
