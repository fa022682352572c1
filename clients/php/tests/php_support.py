"""Runs PHP with the extension that was built, and talks to PHP-FPM."""

import os
import pathlib
import socket
import struct
import subprocess

from tool_support import program

PHP = pathlib.Path(__file__).resolve().parents[1]
ROOT = PHP.parents[1]
BUILD = program("memleased").parents[1]
EXTENSION = ["-d", f"extension={BUILD}/php/memlease.so"]


def run(*command, env=None, **options):
    done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, text=True,
                          stderr=subprocess.STDOUT, env={**os.environ, **(env or {})}, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


def fastcgi(port, **parameters):
    """The body of a GET, and what PHP wrote to its error stream."""
    def record(kind, content=b""):
        return struct.pack(">BBHHBB", 1, kind, 1, len(content), 0, 0) + content

    begin, names, stdin, stdout, stderr = 1, 4, 5, 6, 7
    pairs = b""
    for name, value in {"REQUEST_METHOD": "GET", **parameters}.items():
        name, value = name.encode(), str(value).encode()
        pairs += struct.pack(">II", len(name) | 1 << 31, len(value) | 1 << 31) + name + value
    streams = {stdout: b"", stderr: b""}
    with socket.create_connection(("127.0.0.1", port), 60) as link, link.makefile("rb") as reply:
        link.sendall(record(begin, struct.pack(">H6x", 1)) + record(names, pairs) + record(names)
                     + record(stdin))
        while header := reply.read(8):
            _, kind, _, size, padding, _ = struct.unpack(">BBHHBB", header)
            streams[kind] = streams.get(kind, b"") + reply.read(size + padding)[:size]
    return streams[stdout].partition(b"\r\n\r\n")[2].decode(), streams[stderr].decode()
