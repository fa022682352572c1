"""Times the Python package beside pylibmc, and its Django back end beside PyMemcacheCache.

    PYTHONPATH=build/release/python taskset -c 1 python3 bench/client/python_bench.py \
        build/release/bin/memleased

Each client has its default settings, on the same two servers. Figures are microseconds for a call,
the medians of interleaved rounds.
"""

import contextlib
import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import pylibmc
from django.conf import settings
from django.core.cache import caches

import memlease

ROUNDS = 21
ROUND_SECONDS = 0.015
SIZES = 100, 1000, 10_000, 100_000
KEYS = [f"user:profile:{1_000_000 + number}" for number in range(100)]
Call = Callable[[str], object]  # It is given each of the keys in turn.


@contextlib.contextmanager
def server(program: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    user = ["-u", "root"] if os.geteuid() == 0 else []
    with subprocess.Popen([program, "-l", "127.0.0.1", "-p", str(port), "-t", "1", "-m", "512",
                           *user]) as process:
        time.sleep(0.5)
        try:
            yield f"127.0.0.1:{port}"
        finally:
            process.terminate()


def time_round(call: Call) -> float:
    count, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < ROUND_SECONDS:
        call(KEYS[count % len(KEYS)])
        count += 1
    return elapsed / count * 1e6


def compare(name: str, size: int, ours: Call, theirs: Call) -> None:
    rounds = [(time_round(ours), time_round(theirs)) for _ in range(ROUNDS)]
    own, other = (statistics.median(pair[side] for pair in rounds) for side in (0, 1))
    print(f"| {name} | {size:,} | {own:.1f} | {other:.1f} | {other / own:.2f} |", flush=True)


def compare_clients(addresses: list[str], size: int) -> None:
    ours, theirs = memlease.Client(addresses, timeout=5), pylibmc.Client(addresses)
    value, row = os.urandom(size), {"id": 7, "text": "t" * size}

    def store(stored: object) -> None:
        assert not ours.set_many(dict.fromkeys(KEYS, stored))
        assert not theirs.set_multi(dict.fromkeys(KEYS, stored))
        assert len(ours.get_many(KEYS)) == len(theirs.get_multi(KEYS)) == len(KEYS)

    store(row)
    compare("get, pickled", size, ours.get, theirs.get)
    compare("get 100, pickled", size, lambda _: ours.get_many(KEYS),
            lambda _: theirs.get_multi(KEYS))
    compare("set, pickled", size, lambda key: ours.set(key, row), lambda key: theirs.set(key, row))
    store(value)
    values = dict.fromkeys(KEYS, value)
    compare("get", size, ours.get, theirs.get)
    compare("get_or_fill", size, lambda key: ours.get_or_fill(key, 0, bytes),
            lambda key: theirs.get(key))
    compare("get 100", size, lambda _: ours.get_many(KEYS), lambda _: theirs.get_multi(KEYS))
    compare("get_or_fill 100", size, lambda _: ours.get_or_fill_many(KEYS, 0, lambda keys: keys),
            lambda _: theirs.get_multi(KEYS))
    compare("set", size, lambda key: ours.set(key, value), lambda key: theirs.set(key, value))
    compare("set 100", size, lambda _: ours.set_many(values), lambda _: theirs.set_multi(values))
    compare("add", size, lambda key: ours.add(key, value), lambda key: theirs.add(key, value))
    compare("replace", size, lambda key: ours.replace(key, value),
            lambda key: theirs.replace(key, value))
    if size == SIZES[0]:
        store(1)
        compare("incr", size, ours.incr, theirs.incr)
        compare("touch", size, lambda key: ours.touch(key, 60), lambda key: theirs.touch(key, 60))
        compare("delete", size, ours.delete, theirs.delete)
        compare("delete 100", size, lambda _: ours.delete_many(KEYS),
                lambda _: theirs.delete_multi(KEYS))


def compare_back_ends(size: int) -> None:
    ours: Any = caches["default"]
    theirs: Any = caches["stock"]
    ours.set_many(dict.fromkeys(KEYS, "t" * size))
    assert len(ours.get_many(KEYS)) == len(theirs.get_many(KEYS)) == len(KEYS)
    compare("Django get", size, ours.get, theirs.get)
    compare("Django get_many", size, lambda _: ours.get_many(KEYS), lambda _: theirs.get_many(KEYS))


def main(program: str) -> None:
    with server(program) as first, server(program) as second:
        addresses = [first, second]
        settings.configure(CACHES={
            "default": {"BACKEND": "memlease.django.MemleaseCache", "LOCATION": addresses},
            "stock": {"BACKEND": "django.core.cache.backends.memcached.PyMemcacheCache",
                      "LOCATION": addresses}})
        print("| call | bytes | memlease | the other | times as fast |\n|---|---:|---:|---:|---:|")
        for size in SIZES:
            compare_clients(addresses, size)
            compare_back_ends(size)


if __name__ == "__main__":
    main(sys.argv[1])
