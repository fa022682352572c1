memlease_layer(SOURCES result.cpp PUBLIC memlease_base)
