memlease_layer(
  SOURCES peer_codec.cpp peer_link.cpp tiers.cpp warm_peer.cpp
  PUBLIC memlease_command Boost::headers)
