memlease_layer(
  SOURCES admin.cpp auth_gate.cpp datagram.cpp reports.cpp scans.cpp session.cpp slab_class.cpp
          stats_command.cpp
  PUBLIC memlease_engine memlease_protocol)
