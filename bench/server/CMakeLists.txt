add_executable(server_bench parser_bench.cpp session_bench.cpp store_bench.cpp workload.cpp)
target_link_libraries(server_bench PRIVATE memlease_rig benchmark::benchmark_main)
