include(CMakeFindDependencyMacro)
find_dependency(OpenSSL 3)
find_dependency(Threads)
find_dependency(tomlplusplus)

include(${CMAKE_CURRENT_LIST_DIR}/memlease-targets.cmake)
