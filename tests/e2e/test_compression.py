"""Compression in the real daemon, through an unchanged client."""

import functools
import json
import random

import pymemcache
import pytest

from servers import MB, SANITIZED, memory_bound, output_of
from tool_support import program, wait_for

MEGABYTES = 8
ROWS = 30_000  # Two and a half times the memory.


@functools.cache
def row(number):
    pick = random.Random(number)
    return json.dumps({
        "id": number,
        **{f"{name}_{part}": pick.choice(["pending", "approved", "rejected", pick.randrange(100)])
           for name in ("shipping_address", "billing_address", "payment_method", "last_order")
           for part in ("status", "country", "kind", "region", "level")}}).encode()


def connect(daemon):
    return pymemcache.Client(("127.0.0.1", daemon.port), default_noreply=False)


def look_aside(daemon):
    """Reads every row, and stores those that are missing. Returns how many were there."""
    cache, present = connect(daemon), 0
    for first in range(0, ROWS, 200):
        rows = {f"row:{number}": row(number) for number in range(first, first + 200)}
        found = cache.get_many(rows)
        assert found.items() <= rows.items()
        cache.set_many({key: value for key, value in rows.items() if key not in found})
        present += len(found)
    return present


def test_a_cache_holds_several_times_its_memory_and_restarts_whole(start, folder):
    flags = "-m", MEGABYTES, "-t", 1, "-e", folder / "saved"
    daemon = start(*flags)
    # Writes that outrun the packing evict, so it may take several passes.
    assert any(look_aside(daemon) == ROWS for _ in range(40))
    stats = daemon.connect().stats()
    assert stats["packed_bytes_saved"] > MEGABYTES * MB
    assert float(stats["packing_seconds"]) > 0 and stats["dictionaries"] >= 1
    assert SANITIZED or daemon.peak_memory() < memory_bound(MEGABYTES)
    top = json.loads(output_of(program("memlease"), "top", "-s", daemon.address, "-n", 1, "--json"))
    assert top["packed_items"] > ROWS / 2

    daemon.stop()
    assert (folder / "saved").stat().st_size < 1.1 * MEGABYTES * MB
    daemon = start(*flags)
    assert look_aside(daemon) == ROWS
    client = daemon.connect()
    client.ask("flush_all")
    wait_for(lambda: client.stats()["dictionaries"] == 0)


@pytest.mark.parametrize("flags", [["--no-compress"], ["-m", 64]], ids=["off", "roomy"])
def test_nothing_is_packed_when_it_is_off_or_everything_fits(start, flags):
    daemon = start("-m", MEGABYTES, *flags)
    look_aside(daemon)
    assert daemon.connect().stats()["packed_items"] == 0
