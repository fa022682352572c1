"""Real servers. MEMLEASE_BIN names the programs' folder, and PYTHONPATH holds the package."""

import socket
import subprocess

import pytest

from tool_support import AS_ROOT, Server, program, wait_for


@pytest.fixture
def start():
    """Starts memleased, or memcached. No lease times out, so one that is left open shows."""
    servers, ports = [], []

    def run(*flags, kind="memleased"):
        ports.append(port := socket.socket())  # Stays bound, so that no other test is given it.
        port.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        port.bind(("127.0.0.1", 0))
        number = port.getsockname()[1]
        command = [program(kind), "--lease-timeout", "600"] if kind == "memleased" else [kind]
        servers.append(server := Server(subprocess.Popen(
            [*command, "-l", "127.0.0.1", "-p", str(number), "-t", "1", *AS_ROOT, *flags]), number))
        wait_for(server.is_listening)
        return server

    yield run
    for server in servers:
        server.kill()
    for port in ports:
        port.close()


@pytest.fixture
def server(start):
    return start()
