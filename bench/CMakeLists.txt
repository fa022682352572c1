find_package(benchmark REQUIRED)

add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(compare)
add_subdirectory(invalidator)
