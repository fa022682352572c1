# What is shipped is a plain build, so a sanitized one has nothing to show here.
if(CMAKE_BUILD_TYPE STREQUAL "Release")
  set(subjects manual package)
  if(MEMLEASE_PYTHON)
    list(APPEND subjects python)
  endif()
  foreach(subject IN LISTS subjects)
    add_test(NAME package.${subject}
      COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider
              ${CMAKE_CURRENT_SOURCE_DIR}/test_${subject}.py)
    set_tests_properties(package.${subject} PROPERTIES LABELS package TIMEOUT 1200
      ENVIRONMENT "MEMLEASE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tool")
  endforeach()
  add_test(NAME package.alerts COMMAND promtool test rules ${CMAKE_CURRENT_SOURCE_DIR}/alert_cases.yml)
  set_tests_properties(package.alerts PROPERTIES LABELS package)
endif()
