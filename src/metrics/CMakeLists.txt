memlease_layer(
  SOURCES exposition.cpp http_server.cpp
  PRIVATE Boost::headers fmt::fmt Threads::Threads)
