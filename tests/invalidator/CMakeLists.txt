add_subdirectory(${PROJECT_SOURCE_DIR}/demo demo)

memlease_test(metrics_test SOURCES metrics_test.cpp LINK memlease_metrics)
memlease_test(invalidator_input_test SOURCES input_test.cpp parsers_test.cpp
              LINK memlease_invalidator memlease_test_support)
target_compile_definitions(invalidator_input_test PRIVATE
  EXAMPLE_CONFIG="${PROJECT_SOURCE_DIR}/config/invalidator.toml")

# The cases of these programs share their databases, so CTest runs each as one test.
add_executable(scenarios_test scenarios_test.cpp)
add_executable(invalidator_test binlog_test.cpp cascade_test.cpp changes_test.cpp fixture.cpp
               flavors_test.cpp main.cpp postgres_test.cpp random_test.cpp recovery_test.cpp)
foreach(program scenarios_test invalidator_test)
  target_link_libraries(${program} PRIVATE memlease_demo GTest::gmock)
  target_compile_options(${program} PRIVATE $<$<CONFIG:Release>:-O0>) # It only waits for servers.
endforeach()
target_link_libraries(scenarios_test PRIVATE GTest::gtest_main)

add_test(NAME scenarios_test COMMAND scenarios_test)
set_tests_properties(scenarios_test PROPERTIES TIMEOUT 600 LABELS scenarios_test)
foreach(database mariadb mysql postgresql)
  add_test(NAME invalidator_on_${database} COMMAND invalidator_test ${database})
  set_tests_properties(invalidator_on_${database} PROPERTIES
                       TIMEOUT 900 LABELS invalidator_test SKIP_RETURN_CODE 77 COST 100)
endforeach()

# CTest does not show why a test was skipped.
file(WRITE ${PROJECT_BINARY_DIR}/CTestCustom.cmake
     "set(CTEST_CUSTOM_POST_TEST \"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/invalidator_test missing\")\n")
