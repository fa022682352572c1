"""Bad clients leave the daemon up, within its memory bound, and serving the others.

MEMLEASE_TEST_FULL_SIZE=1 makes the loads larger, and pytest -s prints what each one cost.
"""

import contextlib
import random
import resource
import socket
import subprocess
import time

import pytest

from crowd import ITEM, LARGE, MEGABYTES, Bystander, allow_descriptors, offer, repeating, sized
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
