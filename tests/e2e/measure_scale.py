"""The figures of docs/limits.md that need a large cache or many connections. Not run by CTest:

    MEMLEASE_BIN=build/release/bin /usr/bin/python3 -m pytest -qs tests/e2e/measure_scale.py
"""

import pathlib
import subprocess
import tempfile
import time

import pytest

from crowd import allow_descriptors, offer
from node_clients import look_aside
from servers import MB, await_stat
from tool_support import wait_for
from wire import storage

ITEMS = 10_000_000


def waits_until(finished, client):
    """Sends single requests until then, and describes how long they took."""
    waits = []
    while not finished():
        began = time.monotonic()
        client.get("absent")
        waits.append(1000 * (time.monotonic() - began))
    waits.sort()
    return f"p99 {waits[len(waits) * 99 // 100]:.2f} ms and worst {waits[-1]:.1f} ms"


def test_listing_and_deleting_ten_million_items(start):
    daemon = start("-m", 1024, "-t", 1)
    client, other = daemon.connect(), daemon.connect()
    client.fill("key:", ITEMS, "x" * 20)
    before, began = daemon.peak_memory(), time.monotonic()

    def report(what, waits):
        print(f"\n{what}: {time.monotonic() - began:.1f} s, "
              f"{(daemon.peak_memory() - before) / MB:.1f} MB more, others wait {waits}")

    report("nothing", waits_until(lambda: time.monotonic() > began + 2, other))
    began = time.monotonic()
    client.send("lru_crawler metadump all\r\nquit\r\n")
    client.socket.settimeout(None)
    with subprocess.Popen(["wc", "-l"], stdin=client.socket, stdout=subprocess.PIPE) as counter:
        report("metadump", waits_until(lambda: counter.poll() is not None, other))
        assert int(counter.stdout.read()) == ITEMS + 1
    client, began = daemon.connect(), time.monotonic()
    assert client.ask("delete_prefix key:") == "OK"
    print(f"\ndelete_prefix: acknowledged in {1000 * (time.monotonic() - began):.2f} ms")
    report("its purge", waits_until(lambda: client.stats()["curr_items"] == 0, other))


@pytest.mark.parametrize("library", ["memjs", "memcached"])
def test_node_clients_beside_memcached(start, start_memcached, library):
    for _ in range(3):
        print("\nauto-lease", look_aside(library, start("--auto-lease"), 5))
        print("memcached ", look_aside(library, start_memcached(), 5))


@pytest.mark.parametrize("size", [30, 100, 100_000])
def test_a_warm_restart_of_one_gigabyte(start, size):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        path = pathlib.Path(name) / "cache"
        daemon = start("-m", 1024, "-e", path)
        client = daemon.connect()
        client.fill("key:", 1024 * MB // (size + 20), "x" * size)
        items, serving, began = client.stats()["curr_items"], daemon.memory(), time.monotonic()
        saving = max(daemon.stop_and_sample_memory(path))
        file_size, saved = path.stat().st_size, time.monotonic()
        daemon = start("-m", 1024, "-e", path)
        loaded, restored = time.monotonic(), daemon.connect().stats()["curr_items"]
        print(f"\n{items} items of {size} bytes in {serving / MB:.0f} MB: saved in "
              f"{saved - began:.1f} s to {file_size / MB:.0f} MB, with {saving / MB:.0f} MB at "
              f"most in both; {restored} loaded in {loaded - saved:.1f} s, with "
              f"{daemon.peak_memory() / MB:.0f} MB at most")
        daemon.kill()
        assert restored > 0.98 * items


@pytest.mark.parametrize("secure", [False, True], ids=["plain", "tls"])
@pytest.mark.parametrize("activity", ["idle", "not reading", "uploading"])
def test_memory_of_a_connection(start, authority, secure, activity):
    allow_descriptors()
    daemon = start("-m", 1024, "-c", 3000, *(authority.server_flags() if secure else []))
    tls = authority.client() if secure else None
    client = daemon.connect(tls=tls)
    client.set("k", "x" * 1000)
    before = daemon.memory()
    for _ in range(2000):
        member = daemon.connect(tls=tls, receive_buffer=4096)
        assert member.get("k")
        if activity != "idle":
            offer(member, storage("u", "x" * 15_000)[:-10] if activity == "uploading"
                  else "get k\r\n" * 2000)
    if activity == "not reading":
        # The kernel may hold all the replies of four connections on each thread.
        blocked = 2000 - 4 * client.stats()["threads"]
        wait_for(lambda: [*client.stats("conns").values()].count("conn_mwrite") >= blocked)
    await_stat(client, "curr_connections", 2001)
    print(f"\n{activity}, TLS {secure}: {(daemon.memory() - before) / 2000 / 1024:.1f} KB each")
