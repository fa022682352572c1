"""Bad clients leave the daemon up, within its memory bound, and serving the others.

MEMLEASE_TEST_FULL_SIZE=1 makes the loads larger, and pytest -s prints what each one cost.
"""

import concurrent.futures
import contextlib
import random
import resource
import socket
import subprocess
import time

import pytest

from crowd import (ITEM, LARGE, MEGABYTES, Bystander, allow_descriptors, cap_memory, offer,
                   repeating, sized)
from servers import MB, SANITIZED, await_stat, memory_bound
from tool_support import wait_for
from wire import HEADER, Op, Status, storage

CROWD = sized(300, 1000)
pytestmark = pytest.mark.usefixtures("descriptors")


@pytest.fixture
def descriptors():
    allow_descriptors()


@pytest.fixture
def daemon(start):
    return start("-m", MEGABYTES, "-c", 12_000, "--lease-timeout", 100)


@pytest.fixture
def bystander(daemon):
    return Bystander(daemon)


def crowd_of(daemon, size=CROWD):
    return [daemon.connect(receive_buffer=4096) for _ in range(size)]


@pytest.mark.parametrize("size, key", [(1, "large"), (CROWD, "large"), (CROWD, "item1")])
def test_clients_that_pipeline_gets_and_never_read(daemon, bystander, size, key):
    for client in crowd_of(daemon, size):
        offer(client, f"get {key}\r\n" * 20_000)
    wait_for(lambda: [*bystander.client.stats("conns").values()].count("conn_mwrite") == size)
    bystander.is_unharmed()


@pytest.mark.parametrize("gap", [0, 0.05], ids=["all at once", "steadily"])
def test_stalled_readers_of_replaced_values_are_cut_off(daemon, bystander, gap):
    for client in crowd_of(daemon, 70):
        time.sleep(gap)
        bystander.timed(bystander.client.set, "replaced", LARGE)
        client.send("get replaced\r\n")
        assert client.line().startswith("VALUE")
    wait_for(lambda: bystander.client.stats()["stall_kicks"] > 0)
    bystander.is_unharmed(kept=0.9)


def test_a_stalled_reader_is_left_alone_while_nobody_needs_its_memory(daemon, bystander):
    (client,) = crowd_of(daemon, 1)
    client.send("get large\r\n")
    assert client.line().startswith("VALUE")
    bystander.client.set("large", "replaced")
    time.sleep(1.2)
    assert client.through("END\r\n") == f"{LARGE}\r\nEND\r\n"


def test_a_multiget_that_names_a_large_value_100_000_times(daemon, bystander):
    (client,) = crowd_of(daemon, 1)
    client.send("get" + " large" * 100_000 + "\r\n")
    bystander.is_served()
    for _ in range(5):
        assert client.through("x\r\n") == f"VALUE large 0 {len(LARGE)}\r\n{LARGE}\r\n"
    bystander.is_unharmed()


@pytest.mark.parametrize("start_of_line, piece", [
    ("", "a"), ("", " "), ("get ", "a"), ("get ", " "), ("get ", "absent "), ("get ", "large "),
    ("lease-wait 5 ", "item1 ")])
def test_a_line_with_no_end(daemon, bystander, start_of_line, piece):
    (client,) = crowd_of(daemon, 1)
    client.socket.settimeout(0.2)
    with contextlib.suppress(ConnectionError, TimeoutError):
        client.send(start_of_line)
        for _ in range(sized(40, 1000)):
            client.send(piece * (MB // len(piece)))
    bystander.is_unharmed()


def test_declared_lengths_of_gigabytes_or_below_zero(daemon, bystander):
    for length in 2**32, 2**32 - 1, 2**31, -1, -2, 2**64:
        for request in f"set k 0 0 {length}", f"ms k {length}":
            assert daemon.connect().ask(request).startswith("CLIENT_ERROR")
    text, binary = daemon.connect(), daemon.connect()
    assert text.ask(f"set k 0 0 {2**31 - 10}") == "SERVER_ERROR object too large for cache"
    binary.send(HEADER.pack(0x80, Op.SET, 1, 8, 0, 0, 2**32 - 1, 0, 0) + bytes(9))
    assert binary.packet().status in (Status.TOO_LARGE, Status.INVALID)
    for _ in range(100):
        text.send(bytes(MB))
    bystander.is_unharmed()


@pytest.mark.parametrize("size", [len(LARGE), 100_000, 7000])
def test_uploads_that_stall_halfway(daemon, bystander, size):
    for turn, client in enumerate(crowd_of(daemon)):
        offer(client, storage(f"upload{turn}", "x" * size)[:size // 2])
    bystander.is_unharmed(kept=0.9)


@pytest.mark.parametrize("healthy, stalled", [(30, 0), (300, 0), (30, CROWD)])
def test_no_healthy_upload_starves(daemon, bystander, healthy, stalled):
    """Each takes 0.3 s to send. A starved one would finish only after the others have stopped."""
    for turn, client in enumerate(crowd_of(daemon, stalled)):
        offer(client, storage(f"stalled{turn}", LARGE)[:100_000])
    rounds = [0] * healthy
    clients = [daemon.connect() for _ in rounds]

    def upload(number):
        time.sleep(number / healthy * 0.3)
        while min(rounds) < 3 and rounds[number] < 30:
            clients[number].send(f"set own{number % 8} 0 0 512000\r\n")
            for _ in range(8):
                clients[number].send(bytes(64_000))
                time.sleep(0.04)
            assert clients[number].ask("") == "STORED"
            rounds[number] += 1

    with concurrent.futures.ThreadPoolExecutor(healthy) as threads:
        list(threads.map(upload, range(healthy)))
    assert max(rounds) < 30
    bystander.is_unharmed(kept=0.8, per_connection=16384)


@pytest.mark.parametrize("secure", [False, True], ids=["plain", "tls"])
def test_an_upload_that_trickles_is_not_idle(start, authority, secure):
    daemon = start("-o", "idle_timeout=2", *(authority.server_flags() if secure else []))
    client = daemon.connect(tls=authority.client() if secure else None)
    request = storage("k", LARGE)
    for offset in range(0, 150_000, 10_000):
        client.send(request[offset:offset + 10_000])
        time.sleep(0.2)
    client.send(request[150_000:])
    assert client.line() == "STORED" and client.get("k") == LARGE


def test_random_bytes(daemon, bystander):
    noise = random.Random(1)
    for turn in range(sized(300, 5000)):
        client = daemon.connect()
        client.send(b"\x80" * (turn % 2) + noise.randbytes(noise.randrange(1, 8000)))
        with contextlib.suppress(OSError):
            client.socket.shutdown(socket.SHUT_WR)
        client.rest()
        client.close()
    await_stat(bystander.client, "curr_connections", 1)
    bystander.is_unharmed()


def test_tls_handshakes_that_stall(start, authority):
    """They cost far more than plain connections do, so there are fewer."""
    daemon = start(*authority.server_flags(), env={"MEMLEASE_DEBUG_CLOCK": "1"})
    bystander = Bystander(daemon, tls=authority.client())
    stalled = crowd_of(daemon, 100)
    for client in stalled:
        client.send(b"\x16\x03\x01\x3f\x00\x01\x00\x3e\xfc" + bytes(8000))
    await_stat(bystander.client, "curr_connections", 101)
    assert bystander.timed(daemon.connect, None, authority.client()).ask("mn") == "MN"
    bystander.is_unharmed()
    bystander.client.ask("debugtime 10")
    for client in stalled:
        offer(client, "\0")  # It wakes the thread, whose timer does not follow the debug clock.
    await_stat(bystander.client, "ssl_handshake_errors", 100)
    await_stat(bystander.client, "curr_connections", 2)


def test_more_connections_than_the_limit(start):
    daemon = start("-c", 10)
    bystander = Bystander(daemon)
    admitted = crowd_of(daemon, 9)
    assert {client.rest() for client in crowd_of(daemon)} == {"ERROR Too many open connections\r\n"}
    assert bystander.client.stats()["rejected_connections"] == CROWD
    admitted[0].send("quit\r\n")
    admitted[0].rest()
    assert daemon.connect().ask("mn") == "MN"
    bystander.is_unharmed()


@pytest.mark.skipif(SANITIZED, reason="the sanitizer needs descriptors of its own")
def test_more_connections_than_the_process_may_open(daemon, bystander):
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (64, 64))
    *crowd, last = crowd_of(daemon, 200)
    last.send("mn\r\n")
    await_stat(bystander.client, "accepting_conns", 0)
    before = daemon.cpu_seconds()
    assert last.is_silent(1) and daemon.cpu_seconds() - before < 0.3
    bystander.is_served()
    for client in crowd:
        client.close()
    assert last.line() == "MN" and bystander.client.stats()["accepting_conns"] == 1
    bystander.is_unharmed()


def test_idle_connections_cost_little(daemon, bystander):
    before = daemon.memory()
    for client in crowd_of(daemon, sized(2000, 10_000)):
        assert client.get("item1") == ITEM
    each = (daemon.memory() - before) / len(daemon.connections)
    print(f"{each:.0f} bytes each")
    assert SANITIZED or each < 2048


@pytest.mark.parametrize("verb, flags", [("lease-get", []), ("get", ["--auto-lease"])])
def test_leases_that_are_never_filled(start, verb, flags):
    daemon = start("--lease-timeout", 1000, *flags)
    bystander, client = Bystander(daemon), daemon.connect()
    count = sized(500_000, 10_000_000)
    for first in range(0, count, 5000):
        client.send(f"{verb} {' '.join(map(str, range(first, first + 5000)))}\r\n")
        client.through("END\r\n")
        bystander.is_served(rounds=1)
    assert client.stats()["lease_grants"] > count * 0.9
    assert client.lease_set("new", client.grant("new"), "v") == "STORED"
    bystander.is_unharmed()


def test_waiters_on_one_key_half_of_which_disconnect(daemon, bystander):
    token = bystander.client.grant("hot")
    waiters = crowd_of(daemon, sized(2000, 10_000))
    for waiter in waiters:
        waiter.send("lease-wait 100000 hot\r\n")
    await_stat(bystander.client, "curr_lease_waiters", len(waiters))
    bystander.is_served()
    for waiter in waiters[::2]:
        waiter.close()
    await_stat(bystander.client, "curr_lease_waiters", len(waiters) // 2)
    assert bystander.timed(bystander.client.lease_set, "hot", token, ITEM) == "STORED"
    bystander.is_served()
    assert all(waiter.values() == [("hot", 0, ITEM, None)] for waiter in waiters[1::2])
    await_stat(bystander.client, "curr_lease_waiters", 0)
    bystander.is_unharmed()


@pytest.mark.parametrize("megabytes", [2, 8])
def test_waits_on_many_leases_in_a_small_cache(start, megabytes):
    daemon = start("-m", megabytes, "--lease-timeout", 100)
    cap_memory(daemon, megabytes)
    holder = daemon.connect()
    for turn, waiter in enumerate(crowd_of(daemon, 900)):
        keys = " ".join(f"{turn}:{index}:".ljust(250, "k") for index in range(16))
        holder.send(f"lease-get {keys}\r\n")
        holder.through("END\r\n")
        waiter.send(f"lease-wait 100000 {keys}\r\n")
        holder.set(f"k{turn}")
    assert holder.lease_set("new", holder.grant("new"), "v") == "STORED"
    assert SANITIZED or daemon.peak_memory() < memory_bound(megabytes) + 900 * 16384


def test_long_waits_that_are_parked(daemon, bystander):
    keys = [f"{index}:".ljust(60, "k") for index in range(2047)]
    for key in keys:
        bystander.client.set(key)
    bystander.client.grant("hot")
    for waiter in crowd_of(daemon):
        offer(waiter, f"lease-wait 100000 {' '.join(keys)} hot\r\n")
    wait_for(lambda: bystander.client.stats()["curr_lease_waiters"] > 0)
    bystander.is_unharmed(per_connection=16384)


def test_long_reports_that_nobody_reads(daemon, bystander):
    bystander.client.ask("stats detail on")
    bystander.client.read("get " + " ".join(f"{n:0240}:" for n in range(4000)))
    for client in crowd_of(daemon):
        offer(client, "stats detail dump\r\n")
    bystander.is_unharmed(per_connection=16384)


def test_more_hold_offs_than_the_limit(daemon, bystander):
    limit, client = MEGABYTES * 2048, bystander.client
    client.send("".join(f"delete held{n} 3600 noreply\r\n" for n in range(limit + 1000)))
    client.set("k")
    assert client.ask("delete k 60") == "SERVER_ERROR hold-off not kept" and client.get("k") is None
    assert client.stats()["curr_hold_offs"] == limit
    assert {client.store(f"other{n}", "v", verb="add") for n in range(2000)} == {"STORED"}
    assert client.store("held0", "v", verb="add") == "NOT_STORED"
    bystander.is_unharmed()


@pytest.mark.parametrize("request_line", [
    "get item1", "set other 0 0 1 noreply\r\nv", "nonsense", "stats", "delete_prefix absent",
    "lru_crawler metadump all"])
def test_an_endless_pipeline_on_the_same_thread(start, request_line):
    daemon = start("-t", 1, "-vv")
    bystander, flood = Bystander(daemon), daemon.connect()
    flood.socket.settimeout(None)
    before = bystander.client.stats()["bytes_read"]
    sender = subprocess.Popen(["yes", request_line + "\r"], stdout=flood.socket)
    try:
        with repeating(lambda: flood.is_silent(0.01) or flood.socket.recv(MB)):
            wait_for(lambda: bystander.client.stats()["bytes_read"] > before + 4000)
            bystander.is_served(rounds=sized(30, 1000))
        assert sender.poll() is None
    finally:
        sender.kill()
        sender.wait()
    flood.close()
    bystander.is_unharmed()


@pytest.mark.parametrize("reader_is_gone", [False, True], ids=["blocked", "closed"])
def test_a_log_pipe_that_nobody_reads(start, reader_is_gone):
    daemon = start("-vv", stderr=subprocess.PIPE)
    bystander = Bystander(daemon)
    with daemon.process.stderr as pipe:
        if reader_is_gone:
            pipe.close()
        for _ in range(1500):  # Two lines each, which are several times what a pipe holds.
            client = daemon.connect()
            assert bystander.timed(client.ask, "mn") == "MN"
            client.close()
        bystander.is_unharmed()
        daemon.stop()


@pytest.mark.skipif(SANITIZED, reason="a bound on memory")
@pytest.mark.parametrize("megabytes", [2, 64])
def test_memory_stays_in_bounds_as_sizes_shift(start, megabytes):
    daemon = start("-m", megabytes)
    client = daemon.connect()
    for size in 1, 10_000, 100, 400_000, 1:
        client.fill(f"{size}:", int(1.2 * megabytes * MB / (size + 25)), "x" * size)
    assert client.stats()["evictions"] > 0 and daemon.peak_memory() < memory_bound(megabytes)


@pytest.mark.skipif(SANITIZED, reason="a bound on memory")
def test_memory_stays_in_bounds_with_many_threads(start):
    daemon = start("-m", MEGABYTES, "-t", 64, "-c", 2000)
    clients = [daemon.connect() for _ in range(64 * 4)]
    for turn, client in enumerate(clients):
        client.fill(f"{turn}:", 300, "x" * 2000)
    for _ in range(3):
        for turn, client in enumerate(clients):
            client.send(f"lease-wait 1 {' '.join(f'{turn}:{n % 20}' for n in range(1000))}\r\n")
        for client in clients:
            client.through("END\r\n")
    assert daemon.peak_memory() < memory_bound(MEGABYTES, len(clients))


@pytest.mark.skipif(SANITIZED, reason="a bound on memory")
@pytest.mark.parametrize("size", [1, 800])
def test_memory_stays_in_bounds_after_a_small_cache_is_grown(start, size):
    daemon = start("-m", 2)
    client = daemon.connect()
    assert client.ask("cache_memlimit 200") == "OK"
    client.fill("", int(1.1 * 200 * MB / (size + 28)), "x" * size)
    assert client.stats()["evictions"] > 0 and daemon.peak_memory() < memory_bound(200)
