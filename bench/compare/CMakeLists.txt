add_executable(cache_load link.cpp load.cpp plain_client.cpp speed.cpp traffic.cpp)
target_link_libraries(cache_load PRIVATE fmt::fmt OpenSSL::SSL)
