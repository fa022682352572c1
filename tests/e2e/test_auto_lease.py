"""--auto-lease, through clients that know nothing of leases."""

import concurrent.futures
import threading
import time

import pylibmc
import pymemcache
import pytest

from django_cache import BACK_ENDS, open_cache
from node_clients import look_aside
from servers import await_stat
from wire import Op, words

# So long that no reader gives up on a loaded machine, and that a needless wait fails the test.
PATIENT = ["--auto-lease-wait", 100_000, "--lease-timeout", 100]


class Database:
    """One row, whose value is its version. A read takes a while, and gives the row as it was."""

    def __init__(self):
        self.version = self.acknowledged = 1
        self.readers = self.most_readers = 0
        self.lock = threading.Lock()

    def read(self):
        with self.lock:
            self.readers += 1
            self.most_readers = max(self.most_readers, self.readers)
        version = self.version
        time.sleep(0.02)
        with self.lock:
            self.readers -= 1
        return version


class LookAside:
    """Gives a plain client Django's get_or_set."""

    def __init__(self, client):
        self.client = client
        self.delete = client.delete

    def get_or_set(self, key, load):
        if (value := self.client.get(key)) is None:
            self.client.set(key, value := load())
        return int(value)


def open_client(kind, daemon):
    if kind == "pymemcache":
        return LookAside(pymemcache.Client(("127.0.0.1", daemon.port), no_delay=True,
                                           default_noreply=False))
    if kind == "binary":
        return LookAside(pylibmc.Client([daemon.address], binary=True))
    return open_cache(kind.removeprefix("django-"), daemon)


def run_herd(daemon, kind, write_gap):
    """Returns how many reads were stale, and the most database reads at once."""
    database, done = Database(), threading.Event()

    def read():
        cache, stale = open_client(kind, daemon), []
        while not (done.wait(0.002) and stale):
            least = database.acknowledged
            stale.append(cache.get_or_set("row", database.read) < least)
        return sum(stale)

    with concurrent.futures.ThreadPoolExecutor(16) as threads:
        readers = [threads.submit(read) for _ in range(16)]
        try:
            writer = open_client(kind, daemon)
            for _ in range(round(0.6 / write_gap)):
                time.sleep(write_gap)
                database.version += 1
                writer.delete("row")
                database.acknowledged = database.version
        finally:
            done.set()
        return sum(reader.result() for reader in readers), database.most_readers


@pytest.mark.parametrize("write_gap", [0.06, 0.005], ids=["calm", "storm"])
@pytest.mark.parametrize("kind", ["pymemcache", "binary", *(f"django-{end}" for end in BACK_ENDS)])
def test_a_herd_reads_nothing_stale_and_spares_the_database(start, kind, write_gap):
    stale, at_once = run_herd(start("--auto-lease", *PATIENT), kind, write_gap)
    assert stale == 0 and 1 <= at_once <= 2


def test_without_the_flag_that_herd_does_both_kinds_of_harm(daemon):
    stale, at_once = run_herd(daemon, "pymemcache", 0.005)
    assert stale > 0 and at_once > 2


def test_a_reader_in_each_protocol_waits_for_the_fill(start):
    daemon = start("--auto-lease", *PATIENT)
    holder, text, meta, binary = (daemon.connect() for _ in range(4))
    assert holder.get("k") is None and holder.get("k") is None, "it never waits for itself"
    text.send("get k\r\n")
    meta.send("mg k v\r\n")
    with concurrent.futures.ThreadPoolExecutor() as threads:
        reply = threads.submit(binary.call, Op.GET, "k")
        await_stat(daemon.connect(), "curr_lease_waiters", 3)
        holder.set("k", "abc", flags=5)
        assert (reply.result().extras, reply.result().value) == (words(5), "abc")
    assert text.values() == [("k", 5, "abc", None)] and meta.through("c\r\n") == "VA 3\r\nabc\r\n"


def test_a_holder_that_closes_gives_its_lease_back(start):
    daemon = start("--auto-lease", *PATIENT)
    holder, waiting = daemon.connect(), daemon.connect()
    holder.get("k")
    waiting.send("get k\r\n")
    await_stat(holder, "curr_lease_waiters", 1)
    holder.close()
    assert waiting.values() == []


def test_only_keys_with_the_prefixes_are_leased(start):
    daemon = start("--auto-lease=user:", "--auto-lease=page:")
    reader, writer = daemon.connect(), daemon.connect()
    keys = "user:1", "page:1", "session:1"
    for key in keys:
        reader.get(key)
        writer.ask(f"delete {key}")
        reader.set(key, "old")
    assert [writer.get(key) for key in keys] == [None, None, "old"]


def test_a_multiget_waits_once_and_a_late_fill_is_kept_unless_invalidated(start):
    daemon = start("--auto-lease", "--auto-lease-wait", 1000)
    holder, late, writer = daemon.connect(), daemon.connect(), daemon.connect()
    keys = " ".join(f"k{i}" for i in range(40))
    assert holder.read(f"get {keys}") == []
    began = time.monotonic()
    assert late.read(f"get {keys}") == []
    assert time.monotonic() - began < 10 and writer.stats()["lease_waits"] <= 1
    writer.ask("delete k1")
    late.set("k1", "old")
    late.set("k2", "good")
    assert [writer.ask("mg k1"), writer.get("k2")] == ["EN", "good"]


def test_keys_that_are_never_filled_do_not_slow_later_reads(start):
    daemon = start("--auto-lease")
    readers = [pymemcache.Client(("127.0.0.1", daemon.port)) for _ in range(4)]
    for _ in range(50):
        assert [reader.get("absent") for reader in readers] == [None] * 4
    assert daemon.connect().stats()["lease_waits"] <= 3


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_djangos_read_after_a_refused_fill_holds_nobody_up(start, back_end):
    daemon = start("--auto-lease", *PATIENT)
    first, second = open_cache(back_end, daemon), open_cache(back_end, daemon)

    def load_while_the_row_changes():
        second.delete("row")
        return "old"

    assert first.get_or_set("row", load_while_the_row_changes) == "old"
    assert second.get_or_set("row", lambda: "new") == "new"
    assert first.get("row") == "new" and daemon.connect().stats()["lease_waits"] == 0


def test_requests_that_share_a_memjs_connection_read_nothing_stale(start, daemon):
    protected = start("--auto-lease", *PATIENT)
    seen = look_aside("memjs", protected, 2)
    assert seen["stale"] == 0 and seen["hits"] > seen["queries"]
    assert protected.connect().stats()["auto_lease_1_dropped_fills"] > 0
    assert look_aside("memjs", daemon, 2)["stale"] > 0, "without the flag they do"


def test_a_pool_of_node_connections_still_fills_the_cache(start):
    seen = look_aside("memcached", start("--auto-lease"), 2)
    assert seen["hits"] > seen["queries"]


def test_a_request_behind_a_held_read_releases_it(start):
    daemon = start("--auto-lease", *PATIENT)
    holder, shared = daemon.connect(), daemon.connect()
    holder.set("hit")
    holder.get("k")
    shared.send("get k\r\n")
    await_stat(holder, "curr_lease_waiters", 1)
    shared.send("get hit\r\n")
    assert (shared.values(), shared.values()) == ([], [("hit", 0, "v", None)])


def test_a_pattern_that_misses_djangos_keys_is_named_once(start):
    daemon = start("--auto-lease=product:", "--auto-lease=*:product:", "--auto-lease-except=*:lock")
    cache = open_cache(next(iter(BACK_ENDS)), daemon)
    for number in range(1100):
        cache.get_many([f"product:{number}", f"product:{number}:lock"])
    daemon.await_log("--auto-lease=product: has matched none")
    stats = daemon.connect().stats()
    assert daemon.log().count("has matched none") == 1
    assert (stats["auto_lease_1_misses"], stats["auto_lease_2_misses"]) == (0, 1100)
