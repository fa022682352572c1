"""Real servers and the real tool. The programs are in the folder that MEMLEASE_BIN names."""

import os
import socket
import subprocess

import pytest

from tool_support import AS_ROOT, Server, program, wait_for


@pytest.fixture
def free_port():
    """Returns ports that stay bound, so that no other test is given them, but do not listen."""
    holders = []

    def reserve():
        holder = socket.socket()
        holders.append(holder)
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]

    yield reserve
    for holder in holders:
        holder.close()


@pytest.fixture
def spawn():
    """Runs a command until the test ends, and waits for it to listen on a port."""
    servers = []

    def run(command, port):
        server = Server(subprocess.Popen([str(word) for word in command]), port)
        servers.append(server)
        wait_for(server.is_listening)
        return server

    yield run
    for server in servers:
        server.kill()


@pytest.fixture
def start(spawn, free_port):
    """Starts memleased, or another program that takes memcached's flags."""

    def run(*flags, kind="memleased"):
        port = free_port()
        path = program(kind) if kind == "memleased" else kind
        return spawn([path, "-l", "127.0.0.1", "-p", port, "-t", "1", *AS_ROOT, *flags], port)

    return run


@pytest.fixture(params=["memleased", "memcached"])
def kind(request):
    return request.param


@pytest.fixture
def memlease():
    """Runs the tool, checks its exit code, and returns the finished process."""

    def run(*words, code=0, stdin=b"", env=None):
        done = subprocess.run([program("memlease"), *words], input=stdin, capture_output=True,
                              env={**os.environ, **(env or {})}, timeout=60)
        assert done.returncode == code, done.stderr
        return done

    return run
