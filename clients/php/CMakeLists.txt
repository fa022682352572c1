# The PHP extension, as php/memlease.so in the build folder, and the package php-memlease.
find_package(PkgConfig REQUIRED)
pkg_check_modules(php_compressors REQUIRED IMPORTED_TARGET zlib libzstd)
find_program(PHP_CONFIG php-config REQUIRED)
function(ask_php_config variable flag)
  execute_process(COMMAND ${PHP_CONFIG} ${flag} OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()
ask_php_config(php_headers --include-dir)
ask_php_config(php_extensions --extension-dir)
ask_php_config(php_version --version)

add_library(memlease_php MODULE
  src/boundary.cpp src/claim.cpp src/client_class.cpp src/codec.cpp src/compression.cpp
  src/fastlz.cpp src/held_keys.cpp src/kept_clients.cpp src/keys.cpp src/lease_class.cpp src/log.cpp
  src/module.cpp src/plain_reader.cpp src/read_through.cpp src/serializer.cpp src/settings.cpp)
set_target_properties(memlease_php PROPERTIES
  PREFIX "" OUTPUT_NAME memlease LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/php
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(memlease_php SYSTEM PRIVATE generated
  ${php_headers} ${php_headers}/main ${php_headers}/TSRM ${php_headers}/Zend)
# PHP's macros give each function parameters that it may not need.
target_compile_options(memlease_php PRIVATE -Wno-unused-parameter)
target_link_libraries(memlease_php PRIVATE memlease::client PkgConfig::php_compressors)
target_link_options(memlease_php PRIVATE LINKER:--exclude-libs,ALL)

# These follow Debian's layout, whatever the prefix.
string(REGEX MATCH "^[0-9]+\\.[0-9]+" php_series ${php_version})
cmake_path(GET php_extensions FILENAME php_api)
set(in_package COMPONENT php EXCLUDE_FROM_ALL)
install(TARGETS memlease_php LIBRARY DESTINATION lib/php/${php_api} ${in_package})
install(FILES debian/memlease.ini DESTINATION /etc/php/${php_series}/mods-available ${in_package})
install(DIRECTORY composer/ DESTINATION share/memlease/composer ${in_package})
install(FILES memlease.stub.php DESTINATION share/memlease ${in_package})

foreach(script conffiles postinst prerm)
  configure_file(debian/${script} debian/${script} @ONLY)
  list(APPEND php_scripts ${CMAKE_CURRENT_BINARY_DIR}/debian/${script})
endforeach()
set(CPACK_DEBIAN_PHP_PACKAGE_NAME php-memlease PARENT_SCOPE)
set(CPACK_DEBIAN_PHP_PACKAGE_SECTION php PARENT_SCOPE)
set(CPACK_DEBIAN_PHP_PACKAGE_DEPENDS "php-common, phpapi-${php_api}" PARENT_SCOPE)
set(CPACK_DEBIAN_PHP_PACKAGE_CONTROL_EXTRA "${php_scripts}" PARENT_SCOPE)
set(CPACK_DEBIAN_PHP_PACKAGE_CONTROL_STRICT_PERMISSION ON PARENT_SCOPE)
set(CPACK_DEBIAN_PHP_DESCRIPTION
    "The PHP extension, and the Composer package for PSR-6, PSR-16, Symfony and Laravel."
    PARENT_SCOPE)

# PHP loads extensions in a way that the sanitizers refuse.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  set_target_properties(memlease_php PROPERTIES EXCLUDE_FROM_ALL ON)
elseif(MEMLEASE_TESTS)
  file(GLOB files CONFIGURE_DEPENDS tests/*Test.php tests/test_*.py)
  foreach(file IN LISTS files)
    string(REGEX REPLACE ".*/(test_)?(.*)\\.(php|py)" "php.\\2" name ${file})
    if(file MATCHES "\\.py$")
      add_test(NAME ${name} COMMAND /usr/bin/python3 -B -m pytest -q ${file})
    else()
      add_test(NAME ${name} COMMAND php -d extension=$<TARGET_FILE:memlease_php> -d zend.assertions=1
               /usr/bin/phpunit -c ${CMAKE_CURRENT_SOURCE_DIR}/tests/phpunit.xml ${file})
    endif()
    set_tests_properties(${name} PROPERTIES LABELS php TIMEOUT 900
                         ENVIRONMENT MEMLEASE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  endforeach()
endif()
