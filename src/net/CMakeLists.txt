memlease_layer(
  SOURCES connection.cpp endpoint.cpp listeners.cpp send_queues.cpp server.cpp
          stream.cpp tls_context.cpp tls_stream.cpp worker.cpp
  PUBLIC memlease_session
  PRIVATE OpenSSL::SSL)
