"""A daemon under a bad load, and the bystander who must not suffer from it."""

import contextlib
import os
import resource
import threading
import time

from servers import MB, SANITIZED, await_stat, memory_bound
from wire import raw

FULL_SIZE = os.environ.get("MEMLEASE_TEST_FULL_SIZE") == "1"
PROMPT = 3  # Seconds. Far more than being served takes, even on a loaded machine.
MEGABYTES = 64
ITEMS, ITEM = 40_000, "i" * 1000  # They take most of the memory.
LARGE = "x" * (MB - 100)


def sized(usual, full):
    return full if FULL_SIZE else usual


def allow_descriptors():
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def offer(connection, data):
    """Sends as much as the server and the kernel will take at once."""
    connection.socket.setblocking(False)
    with contextlib.suppress(BlockingIOError, ConnectionError):
        connection.socket.send(raw(data))


@contextlib.contextmanager
def repeating(*actions):
    """Runs each action over and over on a thread of its own."""
    done, errors = threading.Event(), []

    def repeat(action):
        try:
            while not done.is_set():
                action()
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=repeat, args=[action]) for action in actions]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join()
    assert not errors


def cap_memory(daemon, megabytes):
    """Makes any allocation fail that the bound, with 10,000 connections, has no room for."""
    if not SANITIZED:
        room = memory_bound(megabytes, 10_000) - megabytes * MB
        cap = int(int(daemon.status("VmData")) * 1024 + room)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (cap, cap))


class Bystander:
    """A well-behaved client of a cache that it has filled."""

    def __init__(self, daemon, **options):
        self.daemon = daemon
        cap_memory(daemon, MEGABYTES)
        self.client = daemon.connect(**options)
        # So that all the memory is resident, and whatever else a load costs shows in the peak.
        self.client.fill("ballast", MEGABYTES * 10, "x" * 110_000)
        assert self.client.ask("delete_prefix ballast") == "OK"
        await_stat(self.client, "curr_items", 0)
        self.client.fill("item", ITEMS, ITEM)
        self.client.set("large", LARGE)
        self.worst_wait = 0

    def timed(self, request, *arguments):
        began = time.monotonic()
        reply = request(*arguments)
        self.worst_wait = max(self.worst_wait, time.monotonic() - began)
        assert SANITIZED or self.worst_wait < PROMPT
        return reply

    def is_served(self, rounds=20):
        for turn in range(rounds):
            self.timed(self.client.set, "own", str(turn))
            assert self.timed(self.client.get, "own") == str(turn)

    def is_unharmed(self, kept=1.0, per_connection=2048):
        """Also checks that memory stayed in bounds, and that this share of the items is there."""
        self.is_served()
        small_wait = self.worst_wait
        self.timed(self.client.set, "own", LARGE)
        assert self.timed(self.client.get, "own") == LARGE
        present = self.client.count_present("item", ITEMS) / ITEMS
        peak = self.daemon.peak_memory()
        bound = memory_bound(MEGABYTES) + per_connection * len(self.daemon.connections)
        print(f"peak {peak / MB:.1f} MB of {bound / MB:.1f}, kept {present:.0%} of the items, "
              f"worst wait {small_wait * 1000:.1f} ms, {self.worst_wait * 1000:.1f} ms with 1 MB")
        assert present >= kept and (SANITIZED or peak < bound)
