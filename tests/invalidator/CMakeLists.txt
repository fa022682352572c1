memlease_test(metrics_test SOURCES metrics_test.cpp LINK memlease_metrics)
