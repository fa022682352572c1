find_package(GTest REQUIRED)
include(GoogleTest)

# memlease_test(<name> SOURCES ... LINK ...): one GoogleTest program, run by CTest case by case.
function(memlease_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LINK} GTest::gmock GTest::gtest_main)
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>) # Compiles in half the time.
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300 LABELS ${name})
endfunction()

foreach(folder support rig unit checks fuzz e2e client invalidator package)
  add_subdirectory(${folder})
endforeach()
