"""Compression in the real daemon, through an unchanged client."""

import json
import random

import pymemcache
import pytest

from servers import MB, SANITIZED, memory_bound, output_of
from tool_support import program, wait_for

MEGABYTES = 8
ROWS = 30_000  # Two and a half times the memory.


def row(number):
    pick = random.Random(number)
    return json.dumps({
        "id": number,
        **{f"{name}_{part}": pick.choice(["pending", "approved", "rejected", pick.randrange(100)])
           for name in ("shipping_address", "billing_address", "payment_method", "last_order")
           for part in ("status", "country", "kind", "region", "level")}}).encode()


def connect(daemon):
    return pymemcache.Client(("127.0.0.1", daemon.port), default_noreply=False)


def fill(daemon, packs=True):
    """No faster than the packing, however slow the machine."""
    cache, stats = connect(daemon), daemon.connect().stats
    for first in range(0, ROWS, 200):
        cache.set_many({f"row:{number}": row(number) for number in range(first, first + 200)})
        wait_for(lambda: not packs or stats()["bytes"] + stats()["hash_bytes"] < 0.93 * MEGABYTES * MB)


def rows_present(daemon):
    cache, present = connect(daemon), 0
    for first in range(0, ROWS, 500):
        found = cache.get_many([f"row:{number}" for number in range(first, first + 500)])
        assert all(value == row(int(key[4:])) for key, value in found.items())
        present += len(found)
    return present


def test_a_cache_holds_several_times_its_memory_and_restarts_whole(start, folder):
    flags = "-m", MEGABYTES, "-t", 1, "-e", folder / "saved"
    daemon = start(*flags)
    fill(daemon)
    present, stats = rows_present(daemon), daemon.connect().stats()
    assert present > 0.95 * ROWS and stats["packed_bytes_saved"] > MEGABYTES * MB
    assert float(stats["packing_seconds"]) > 0 and stats["dictionaries"] >= 1
    assert SANITIZED or daemon.peak_memory() < memory_bound(MEGABYTES)
    top = json.loads(output_of(program("memlease"), "top", "-s", daemon.address, "-n", 1, "--json"))
    assert top["total"]["packed_items"] > ROWS / 2

    daemon.stop()
    assert (folder / "saved").stat().st_size < 1.1 * MEGABYTES * MB
    daemon = start(*flags)
    assert rows_present(daemon) == present
    client = daemon.connect()
    client.ask("flush_all")
    wait_for(lambda: client.stats()["dictionaries"] == 0)


@pytest.mark.parametrize("flags", [["--no-compress"], ["-m", 64]], ids=["off", "roomy"])
def test_nothing_is_packed_when_it_is_off_or_everything_fits(start, flags):
    daemon = start("-m", MEGABYTES, *flags)
    fill(daemon, packs=False)
    assert daemon.connect().stats()["packed_items"] == 0
