# What `cmake --install` and the Debian package hold.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME memlease)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/memlease)
install(TARGETS memlease_client EXPORT memlease)
install(DIRECTORY include/memlease TYPE INCLUDE)
install(EXPORT memlease NAMESPACE memlease:: FILE memlease-targets.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(memlease-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES packaging/memlease-config.cmake ${PROJECT_BINARY_DIR}/memlease-config-version.cmake
        DESTINATION ${package_folder})

if(NOT MEMLEASE_PROGRAMS)
  return()
endif()

install(TARGETS memleased memlease)

function(memlease_man_page program commands)
  set(template ${PROJECT_SOURCE_DIR}/packaging/${program}.1.in)
  set(page ${PROJECT_BINARY_DIR}/${program}.1)
  add_custom_command(OUTPUT ${page} DEPENDS ${program} ${template} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${program}> -DTEMPLATE=${template}
            -DPAGE=${page} -DCOMMANDS=${commands} -P ${PROJECT_SOURCE_DIR}/cmake/ManPage.cmake)
  add_custom_target(${program}_man_page ALL DEPENDS ${page})
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endfunction()
memlease_man_page(memleased "")
memlease_man_page(memlease top,stats,keys,get,set,delete,sweep,invalidate)

install(DIRECTORY config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/memlease)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE TYPE DOC)

# The unit names the program's path, which is known only when the prefix is.
install(CODE "
  set(BINDIR [[${CMAKE_INSTALL_BINDIR}]])
  cmake_path(ABSOLUTE_PATH BINDIR BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
  configure_file([[${PROJECT_SOURCE_DIR}/packaging/memleased.service.in]]
                 [[${PROJECT_BINARY_DIR}/memleased.service]] @ONLY)")
install(FILES ${PROJECT_BINARY_DIR}/memleased.service DESTINATION lib/systemd/system)

# Each install component becomes a package. A client's folder sets CPACK_DEBIAN_<COMPONENT>_* for
# its own, with PARENT_SCOPE.
set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The memlease maintainers")
set(CPACK_DEBIAN_MEMLEASE_PACKAGE_NAME memlease)
set(CPACK_DEBIAN_MEMLEASE_DESCRIPTION
    "The memleased daemon, the memlease tool, and the C++ client library with its CMake package.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_MEMLEASE_PACKAGE_SUGGESTS "libsasl2-modules, libssl-dev, libtomlplusplus-dev")
set(CPACK_DEBIAN_MEMLEASE_PACKAGE_CONTROL_EXTRA
    ${PROJECT_SOURCE_DIR}/packaging/debian/postinst ${PROJECT_SOURCE_DIR}/packaging/debian/prerm
    ${PROJECT_SOURCE_DIR}/packaging/debian/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
