#!/usr/bin/env python3
"""Look-aside caching with leases, on a plain socket.

    look_aside.py [HOST:PORT]
"""

import socket
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

HOT_MISS = b"1"


class Cache:
    """One connection. Give each thread its own."""

    def __init__(self, address: str) -> None:
        host, port = address.rsplit(":", 1)
        self.stream = socket.create_connection((host, int(port)), timeout=5).makefile("rwb")

    def get_or_fill(self, key: bytes, ttl: int, load: Callable[[], bytes]) -> bytes:
        while True:
            words = self.ask(b"lease-wait 2000 %s" % checked(key))
            value = self.stream.read(int(words[-1]) + 2)[:-2]
            self.stream.readline()  # END
            if words[0] == b"VALUE":
                return value
            if words[2] != HOT_MISS:
                return self.fill(key, words[2], ttl, load)

    def fill(self, key: bytes, token: bytes, ttl: int, load: Callable[[], bytes]) -> bytes:
        try:
            value = load()  # Only after the grant.
        except BaseException:
            self.ask(b"lease-set %s %s 0 -1 0\r\n" % (key, token))  # Lets another reader try.
            raise
        self.ask(b"lease-set %s %s 0 %d %d\r\n%s" % (key, token, ttl, len(value), value))
        return value

    def invalidate(self, key: bytes) -> None:
        """Call it after the database has committed."""
        self.ask(b"delete %s" % checked(key))

    def ask(self, request: bytes) -> list[bytes]:
        self.stream.write(request + b"\r\n")
        self.stream.flush()
        words = self.stream.readline().split()
        if not words or words[0].endswith(b"ERROR"):
            raise ConnectionError(b" ".join(words))
        return words


def checked(key: bytes) -> bytes:
    if key.split() != [key] or len(key) > 250:
        raise ValueError(f"not a cache key: {key!r}")
    return key


def main(address: str = "127.0.0.1:11211") -> None:
    reads: list[bytes] = []
    for row in (b"first", b"second"):
        def read_database() -> bytes:
            reads.append(row)
            time.sleep(0.05)
            return row

        Cache(address).invalidate(b"name")
        with ThreadPoolExecutor(20) as pool:
            (seen,) = set(pool.map(lambda _: Cache(address).get_or_fill(b"name", 60, read_database),
                                   range(20)))
        print(f"name: {seen.decode()}, database reads so far: {len(reads)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
