from tool.conftest import free_port, spawn, start  # noqa: F401
