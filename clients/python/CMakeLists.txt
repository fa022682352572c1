# The Python package, as python/memlease/ in the build folder, and the package python3-memlease.
# pip does not come here: it builds by setup.py.
set(Python_EXECUTABLE /usr/bin/python3 CACHE FILEPATH "The Python to build the package for")
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/memlease)
Python_add_library(memlease_python MODULE WITH_SOABI
  src/cache.cpp src/client_class.cpp src/convert.cpp src/lease_classes.cpp src/module.cpp)
set_target_properties(memlease_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(memlease_python PRIVATE memlease::client pybind11::headers)
target_link_options(memlease_python PRIVATE LINKER:--exclude-libs,ALL)

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/memlease
     memlease/*.py memlease/*.pyi memlease/py.typed)
foreach(file IN LISTS files)
  configure_file(memlease/${file} ${package}/${file} COPYONLY)
endforeach()

# This follows Debian's layout, whatever the prefix.
set(in_package COMPONENT python EXCLUDE_FROM_ALL)
set(site lib/python3/dist-packages)
install(TARGETS memlease_python LIBRARY DESTINATION ${site}/memlease ${in_package})
install(DIRECTORY memlease DESTINATION ${site} ${in_package} PATTERN __pycache__ EXCLUDE)

math(EXPR next_minor "${Python_VERSION_MINOR} + 1")
set(CPACK_DEBIAN_PYTHON_PACKAGE_NAME python3-memlease PARENT_SCOPE)
set(CPACK_DEBIAN_PYTHON_PACKAGE_SECTION python PARENT_SCOPE)
set(CPACK_DEBIAN_PYTHON_PACKAGE_DEPENDS
    "python3 (>= 3.${Python_VERSION_MINOR}~), python3 (<< 3.${next_minor})" PARENT_SCOPE)
set(CPACK_DEBIAN_PYTHON_PACKAGE_SUGGESTS python3-django PARENT_SCOPE)
set(CPACK_DEBIAN_PYTHON_PACKAGE_CONTROL_EXTRA
    "${CMAKE_CURRENT_SOURCE_DIR}/debian/postinst;${CMAKE_CURRENT_SOURCE_DIR}/debian/prerm"
    PARENT_SCOPE)
set(CPACK_DEBIAN_PYTHON_PACKAGE_CONTROL_STRICT_PERMISSION ON PARENT_SCOPE)
set(CPACK_DEBIAN_PYTHON_DESCRIPTION "The Python client, and the cache back end for Django."
    PARENT_SCOPE)

# Python cannot load a sanitized module. Such a build has the target only for clang-tidy.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  set_target_properties(memlease_python PROPERTIES EXCLUDE_FROM_ALL ON)
elseif(MEMLEASE_TESTS)
  set(search_path ${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/tool)
  file(GLOB files CONFIGURE_DEPENDS tests/test_*.py)
  foreach(file IN LISTS files)
    string(REGEX REPLACE ".*/test_(.*)\\.py" "python.\\1" name ${file})
    add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -qs -p no:cacheprovider ${file})
    set_tests_properties(${name} PROPERTIES LABELS python TIMEOUT 900
      ENVIRONMENT "MEMLEASE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONPATH=${search_path}")
  endforeach()
endif()
