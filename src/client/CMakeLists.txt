# Not a layer: it is installed, so it shows only include/memlease and needs no other folder of src/.
find_package(tomlplusplus REQUIRED)

# The daemon uses these too, without the rest.
add_library(memlease_spelling OBJECT encoding.cpp host_and_port.cpp)
set_target_properties(memlease_spelling PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(memlease_spelling PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(memlease_spelling PRIVATE OpenSSL::Crypto)

add_library(memlease_client STATIC
  $<TARGET_OBJECTS:memlease_spelling>
  address.cpp
  backlog.cpp
  channel.cpp
  client.cpp
  config.cpp
  config_file.cpp
  connection.cpp
  exchange.cpp
  fetch.cpp
  fills.cpp
  fleet.cpp
  fork.cpp
  item.cpp
  lease.cpp
  locator.cpp
  lookup.cpp
  markers.cpp
  message_queue.cpp
  node.cpp
  placement.cpp
  readout.cpp
  retrier.cpp
  ring.cpp
  scans.cpp
  socket.cpp
  sweep.cpp
  text.cpp
  tls.cpp
  updates.cpp
  wire.cpp
  writes.cpp)
add_library(memlease::client ALIAS memlease_client)
set_target_properties(memlease_client PROPERTIES EXPORT_NAME client POSITION_INDEPENDENT_CODE ON)
target_compile_features(memlease_client PUBLIC cxx_std_20)
# MD5 only spreads keys here. Unlike the EVP calls, the direct ones do not allocate, and they still
# work in FIPS mode.
target_compile_definitions(memlease_client PRIVATE OPENSSL_SUPPRESS_DEPRECATED)
target_compile_options(memlease_client PRIVATE -fno-semantic-interposition)
target_include_directories(memlease_client PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(memlease_client PRIVATE
  OpenSSL::SSL OpenSSL::Crypto Threads::Threads tomlplusplus::tomlplusplus)
