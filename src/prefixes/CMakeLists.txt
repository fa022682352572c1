memlease_layer(SOURCES prefix_deletes.cpp prefix_set.cpp PUBLIC memlease_base)
