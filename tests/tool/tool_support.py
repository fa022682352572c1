"""Helpers for the tests of the tool and the routers."""

import os
import pathlib
import socket
import time

CONFIG = pathlib.Path(__file__).resolve().parents[2] / "config"
AS_ROOT = ["-u", "root"] if os.geteuid() == 0 else []


def program(name):
    return pathlib.Path(os.environ["MEMLEASE_BIN"]).resolve() / name


def wait_for(condition, explain=lambda: "it never happened"):
    """Polls until `condition` returns something true, and returns that."""
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.02)
    return result


def example_config(name, folder, ports):
    """Copies a file of config/ into `folder`, with other ports in place of its own."""
    text = (CONFIG / name).read_text()
    for old, new in ports.items():
        assert f":{old}" in text
        text = text.replace(f":{old}", f":\0{new}")
    (folder / name).write_text(text.replace("\0", ""))
    return folder / name


class Server:
    def __init__(self, process, port):
        self.process = process
        self.port = port
        self.address = f"127.0.0.1:{port}"

    def is_listening(self):
        assert self.process.poll() is None, "the server exited"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()

    def ask(self, request, until=b"\r\n"):
        """Sends raw bytes, and returns the reply once it ends with `until` or the peer closes."""
        with socket.create_connection(("127.0.0.1", self.port), timeout=30) as connection:
            connection.sendall(request)
            reply = b""
            while not reply.endswith(until) and (more := connection.recv(65536)):
                reply += more
            return reply

    def set(self, key, value=b"v"):
        assert self.ask(b"set %s 0 0 %d\r\n%s\r\n" % (key, len(value), value)) == b"STORED\r\n"

    def get(self, key):
        reply = self.ask(b"get %s\r\n" % key, until=b"END\r\n")
        return None if reply == b"END\r\n" else reply.split(b"\r\n", 1)[1][:-7]

    def fill(self, prefix, count):
        sets = (b"set %s%d 0 0 1 noreply\r\nv\r\n" % (prefix, i) for i in range(count))
        assert self.ask(b"".join(sets) + b"version\r\n").startswith(b"VERSION")
