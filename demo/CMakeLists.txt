# The demo's scenarios and servers, which the tests use too. Included as "demo/x.hpp".
memlease_layer(
  SOURCES database_server.cpp invalidator_process.cpp mysql_server.cpp postgres_server.cpp region.cpp
          scenarios.cpp shop.cpp
  PUBLIC memlease_invalidator memlease_test_support fmt::fmt)
add_dependencies(memlease_demo memlease)

add_executable(memlease-demo main.cpp)
target_link_libraries(memlease-demo PRIVATE memlease_demo)
