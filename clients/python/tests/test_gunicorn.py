"""A real site under gunicorn --preload, on three servers and a gutter.

MEMLEASE_COMPARE=1 also prints the stock back end's figures for the hot key.
"""

import contextlib
import http.client
import itertools
import json
import os
import pathlib
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import PATIENCE
from tool_support import wait_for

WORKERS = 8
READERS = WORKERS - 1  # So that a write never has to wait for a read to end.
OURS = "memlease.django.MemleaseCache"
STOCK = "django.core.cache.backends.memcached.PyMemcacheCache"


class Site:
    def __init__(self, folder, start, backend):
        self.folder, self.servers = folder, [start() for _ in range(3)]
        folder.mkdir()
        location = [server.address for server in self.servers]
        if backend == OURS:
            (folder / "pools.toml").write_text(f"""
                connection.timeout_ms = {PATIENCE * 1000}
                clusters.main.servers = {json.dumps(location)}
                clusters.main.gutter = ["{start("--gutter").address}"]""")
            location = str(folder / "pools.toml")
        (folder / "cache.json").write_text(json.dumps({"BACKEND": backend, "LOCATION": location}))
        (folder / "reads.log").touch()
        self.execute("CREATE TABLE row AS SELECT 0 AS version")
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
            self.gunicorn = subprocess.Popen(
                [sys.executable, "-m", "gunicorn", "--preload", f"--workers={WORKERS}",
                 f"--bind=fd://{listener.fileno()}", "--log-level=warning", "busy_site"],
                cwd=pathlib.Path(__file__).parent, env={**os.environ, "SITE": str(folder)},
                pass_fds=[listener.fileno()])

    def close(self):
        self.gunicorn.terminate()
        self.gunicorn.wait()

    def execute(self, statement):
        with contextlib.closing(sqlite3.connect(self.folder / "database", timeout=60)) as database:
            database.executescript(f"PRAGMA synchronous = OFF; {statement}")

    def get(self, url):
        """The page's text, or None for an error."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 60)) as web:
            web.request("GET", url, headers={"Connection": "close"})
            response = web.getresponse()
            return response.read().decode() if response.status == 200 else None

    def take_reads(self):
        lines = (self.folder / "reads.log").read_text().splitlines()
        (self.folder / "reads.log").write_text("")
        return [tuple(map(float, line.split())) for line in lines]

    def key_with(self, part):
        listings = (server.ask(b"lru_crawler mgdump all\r\n", b"EN\r\n") for server in self.servers)
        (key,) = (word for word in b" ".join(listings).decode().split() if part in word)
        return key.removeprefix(":1:")


def most_at_once(spans):
    changes = sorted(change for start, end in spans for change in [(start, 1), (end, -1)])
    return max(itertools.accumulate(step for _, step in changes))


def write_under_readers(site, url, key):
    """Returns the number of stale reads, and the most database reads at once."""
    settled, writing = 0, True

    def read():
        stale = 0
        while writing:
            least = settled
            stale += int(site.get(url)) < least
        return stale

    with ThreadPoolExecutor(READERS) as pool:
        readers = [pool.submit(read) for _ in range(READERS)]
        try:
            for version in range(1, 61):
                site.execute(f"UPDATE row SET version = {version}")
                assert site.get(f"/invalidate/{key}")
                settled = version
                time.sleep(0.015 * (version % 4))
        finally:
            writing = False
    return sum(reader.result() for reader in readers), most_at_once(site.take_reads())


@pytest.mark.parametrize("url, part",
                         [("/value", "value"), ("/fragment", "box"), ("/page/1", "cache_page")])
def test_a_hot_key_under_writes(start, tmp_path, url, part):
    figures = {}
    for backend in [OURS, STOCK] if os.environ.get("MEMLEASE_COMPARE") else [OURS]:
        with contextlib.closing(Site(tmp_path / backend, start, backend)) as site:
            assert site.get(url) == "0"
            figures[backend] = write_under_readers(site, url, site.key_with(part))
    print(f"\n{url}: stale reads, and most database reads at once: {figures}")
    assert figures[OURS] in [(0, 1), (0, 2)]


def kill_under_readers(site, pages=20, requests=3200):
    """Returns the number of errors and of database reads."""
    urls = [f"/page/{number % pages}" for number in range(requests)]
    with ThreadPoolExecutor(READERS) as pool:
        assert all(pool.map(site.get, urls[:pages * 10]))
        site.take_reads()
        answers = pool.map(site.get, urls)
        wait_for(lambda: next(answers))
        busiest = max(site.servers, key=lambda server: len(
            server.ask(b"lru_crawler mgdump all\r\n", b"EN\r\n")))
        busiest.kill()
        return list(answers).count(None), len(site.take_reads())


def test_a_killed_server_costs_no_error_and_few_reads(start, tmp_path):
    figures = {}
    for backend in OURS, STOCK:
        with contextlib.closing(Site(tmp_path / backend, start, backend)) as site:
            figures[backend] = kill_under_readers(site)
    print(f"\nerrors, and database reads: {figures}")
    assert figures[OURS][0] == 0
    assert 0 < figures[OURS][1] < figures[STOCK][1] / 10
