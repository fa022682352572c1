memlease_layer(
  SOURCES binary_encoder.cpp binary_parser.cpp meta_encoder.cpp meta_parser.cpp text_encoder.cpp
          text_parser.cpp udp_frame.cpp
  PUBLIC memlease_command Boost::headers)
