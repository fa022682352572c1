add_subdirectory(${PROJECT_SOURCE_DIR}/demo demo)

memlease_test(metrics_test SOURCES metrics_test.cpp LINK memlease_metrics)
memlease_test(invalidator_input_test SOURCES input_test.cpp
              LINK memlease_invalidator memlease_test_support)
target_compile_definitions(invalidator_input_test PRIVATE
  EXAMPLE_CONFIG="${PROJECT_SOURCE_DIR}/config/invalidator.toml")

# The cases of such a program share their databases, so CTest runs it as one test.
function(memlease_database_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE memlease_demo GTest::gmock GTest::gtest_main)
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O0>) # It only waits for servers.
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 LABELS ${name})
endfunction()

memlease_database_test(invalidator_test changes_test.cpp failures_test.cpp fixture.cpp)
memlease_database_test(scenarios_test scenarios_test.cpp)
